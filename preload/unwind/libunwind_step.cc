// Drives libunwind through its remote interface. With accessors of our own it reads only what we let it,
// takes no loader lock, caches nothing across an unload and shares no state with the program's libunwind.
#include "preload/unwind/libunwind_step.h"

#include <dlfcn.h>
#include <libunwind.h>

#include <atomic>
#include <cstring>

#include "preload/base/private_memory.h"
#include "preload/elf/fork_safety.h"
#include "preload/elf/object_list.h"
#include "preload/elf/real_loader.h"
#include "preload/unwind/frame_index.h"

#define CUDALEDGER_QUOTE(name) #name
#define CUDALEDGER_SYMBOL(name) CUDALEDGER_QUOTE(name)

// Exported by every release, but in no installed header.
extern "C" int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t*,
                                                  unw_proc_info_t*, int, void*);

namespace cudaledger::preload {
namespace {

static_assert(sizeof(unw_cursor_t) <= sizeof(CursorSpace));

// Every release has the same soname, but some structures grew. So each has zeroed room to spare.
template <class T>
struct Roomy {
  T value{};
  unw_word_t spare[8] = {};
};

struct Libunwind {
  decltype(&unw_init_remote) init_remote;
  decltype(&unw_step) step;
  decltype(&unw_get_reg) get_reg;
  decltype(&unw_get_save_loc) get_save_loc;
  decltype(&UNW_OBJ(dwarf_search_unwind_table)) search_table;
  decltype(&unw_create_addr_space) create_space;
  decltype(&unw_set_caching_policy) set_caching;
  unw_addr_space_t space;
  // Where this release has the table in unw_dyn_info_t.
  size_t table_offset;
};

Libunwind library;
std::atomic<bool> loaded{false};

struct Request {
  const Registers& registers;
  const LoadedObject& object;
  StackReader& reader;
  const FrameIndex index{object};
  bool searching = false;
  bool found = false;
  int base = -1;
};

bool Search(const Libunwind& with, unw_word_t pc, unw_proc_info_t* info, int need_unwind_info,
            Request& request) {
  const auto* code = request.object.SegmentAt(pc);
  if (code == nullptr || request.index.entries().empty()) return false;
  unw_dyn_remote_table_info_t table{};
  table.segbase = request.index.start();
  table.table_data = reinterpret_cast<unw_word_t>(request.index.entries().data());
  table.table_len = request.index.entries().size_bytes() / sizeof(unw_word_t);
  Roomy<unw_dyn_info_t> range;
  range.value.format = UNW_INFO_FORMAT_REMOTE_TABLE;
  range.value.start_ip = request.object.bias + code->p_vaddr;
  range.value.end_ip = range.value.start_ip + code->p_memsz;
  std::memcpy(reinterpret_cast<char*>(&range) + with.table_offset, &table, sizeof table);

  request.searching = true;
  const bool found = with.search_table(with.space, pc, &range.value, info, need_unwind_info, &request) >= 0;
  request.searching = false;
  return found;
}

int FindProcedure(unw_addr_space_t, unw_word_t pc, unw_proc_info_t* info, int need_unwind_info,
                  void* argument) {
  auto& request = *static_cast<Request*>(argument);
  // Not UNW_ENOINFO, after which libunwind would start guessing.
  if (!Search(library, pc, info, need_unwind_info, request)) return -UNW_EUNSPEC;
  request.found = true;
  return 0;
}

int AccessMemory(unw_addr_space_t, unw_word_t address, unw_word_t* value, int write, void* argument) {
  auto& request = *static_cast<Request*>(argument);
  if (write != 0) return -UNW_EINVAL;
  const auto* segment = request.object.SegmentAt(address);
  // A writable segment may hold a stack that the program made itself.
  const bool constant = request.searching || (segment != nullptr && (segment->p_flags & PF_W) == 0);
  if (constant && segment != nullptr && (segment->p_flags & PF_R) != 0 && address % sizeof *value == 0) {
    *value = Peek(address);
    if (processor::kSignsReturnAddresses && !request.searching) {
      *value = request.index.WithoutSigning(request.registers.pc, address, *value);
    }
    return 0;
  }
  return (constant ? request.reader.ReadCode(address, *value) : request.reader.Read(address, *value))
             ? 0
             : -UNW_EINVAL;
}

int AccessRegister(unw_addr_space_t, unw_regnum_t number, unw_word_t* value, int write, void* argument) {
  auto& request = *static_cast<Request*>(argument);
  if (write != 0) return -UNW_EREADONLYREG;
  if (number == processor::kProgramCounter || number == processor::kStackPointer) {
    *value = number == processor::kStackPointer ? request.registers.sp : request.registers.pc;
    return 0;
  }
  if (number < 0 || number >= processor::kRegisters) return -UNW_EBADREG;
  request.base = number;
  const uintptr_t place = request.registers.saved_at[number];
  return place != 0 && request.reader.Read(place, *value) ? 0 : -UNW_EBADREG;
}

unw_accessors_t MakeAccessors() {
  unw_accessors_t accessors{};
  accessors.find_proc_info = FindProcedure;
  accessors.put_unwind_info = [](unw_addr_space_t, unw_proc_info_t*, void*) {};
  accessors.get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*, void*) -> int { return -UNW_ENOINFO; };
  accessors.access_mem = AccessMemory;
  accessors.access_reg = AccessRegister;
  accessors.access_fpreg = [](unw_addr_space_t, unw_regnum_t, unw_fpreg_t*, int, void*) -> int {
    return -UNW_EBADREG;
  };
  return accessors;
}

// A release moved the table by one word. The right place is the one with which libunwind finds this function.
[[gnu::noinline]] bool FindTableOffset(Libunwind& found) {
  const Registers registers{reinterpret_cast<uintptr_t>(&FindTableOffset), 0, {}};
  const LoadedObject object = ObjectAt(reinterpret_cast<const void*>(registers.pc));
  const Scratch<StackReader> reader;
  if (!object || !reader) return false;
  constexpr size_t kOldest = offsetof(unw_dyn_info_t, format) + sizeof(unw_word_t);
  for (const size_t offset : {kOldest + sizeof(unw_word_t), kOldest}) {
    found.table_offset = offset;
    Request request{registers, object, *reader};
    Roomy<unw_proc_info_t> info;
    if (Search(found, registers.pc, &info.value, 0, request) && info.value.start_ip == registers.pc)
      return true;
  }
  return false;
}

#ifdef CUDALEDGER_LINK_LIBUNWIND
#define CUDALEDGER_FUNCTION(name) &name
#else
#define CUDALEDGER_FUNCTION(name) reinterpret_cast<decltype(&name)>(LookUp(handle, CUDALEDGER_SYMBOL(name)))
#endif

// False if any function is missing.
bool Bind(Libunwind& found) {
#ifndef CUDALEDGER_LINK_LIBUNWIND
  // RTLD_LOCAL, or its _Unwind_* functions could take over the program's exception handling.
  void* handle = dlopen(processor::kUnwinderLibrary, RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) return false;
#endif
  const auto bind = [](auto& function, auto* address) { return (function = address) != nullptr; };
  return bind(found.init_remote, CUDALEDGER_FUNCTION(unw_init_remote)) &&
         bind(found.step, CUDALEDGER_FUNCTION(unw_step)) &&
         bind(found.get_reg, CUDALEDGER_FUNCTION(unw_get_reg)) &&
         bind(found.get_save_loc, CUDALEDGER_FUNCTION(unw_get_save_loc)) &&
         bind(found.search_table, CUDALEDGER_FUNCTION(UNW_OBJ(dwarf_search_unwind_table))) &&
         bind(found.create_space, CUDALEDGER_FUNCTION(unw_create_addr_space)) &&
         bind(found.set_caching, CUDALEDGER_FUNCTION(unw_set_caching_policy));
}

}  // namespace

bool LoadLibunwind() {
  if (loaded || LoaderIsStuck()) return loaded;
  const DlerrorSaver keep;
  Libunwind found{};
  if (!Bind(found)) return false;
  const ScopedBlockFork hold;
  Roomy<unw_accessors_t> accessors{MakeAccessors()};
  found.space = found.create_space(&accessors.value, 0);
  if (found.space == nullptr || found.set_caching(found.space, UNW_CACHE_NONE) != 0) return false;
  if (!FindTableOffset(found)) return false;
  static std::atomic<bool> claimed{false};
  if (!claimed.exchange(true)) {
    library = found;
    loaded = true;
  }
  return true;
}

bool LibunwindIsLoaded() { return loaded; }

Step StepWithLibunwind(const Registers& registers, const LoadedObject& object, StackReader& reader,
                       CursorSpace& space) {
  const ScopedBlockFork hold;
  auto* cursor = reinterpret_cast<unw_cursor_t*>(space.bytes);
  Request request{registers, object, reader};
  Step step{};
  step.outcome = Step::kFailed;
  if (library.init_remote(cursor, library.space, &request) < 0) return step;
  const int result = library.step(cursor);
  step.base = request.base;
  if (result == 0 && request.found) step.outcome = Step::kOutermost;
  // No call returns to the start of a function: such an address was planted, as makecontext does.
  if (!request.found) {
    step.outcome = request.index.FunctionStartsAt(registers.pc + 1) ? Step::kOutermost : Step::kNoUnwindData;
  }
  if (result <= 0 || !request.found) return step;

  if (library.get_reg(cursor, UNW_REG_IP, &step.return_address) < 0 ||
      library.get_reg(cursor, UNW_REG_SP, &step.sp) < 0) {
    return step;
  }
  for (int number = 0; number < processor::kRegisters; ++number) {
    unw_save_loc_t place{};
    if (number == processor::kStackPointer || library.get_save_loc(cursor, number, &place) < 0) continue;
    if (place.type == UNW_SLT_MEMORY) {
      step.saved_at[number] = place.u.addr;
      step.moved |= 1U << number;
    } else if (place.type == UNW_SLT_REG && place.u.regnum != number &&
               place.u.regnum < processor::kRegisters) {
      step.saved_at[number] = registers.saved_at[place.u.regnum];
      step.moved |= 1U << number;
    }
  }
  step.outcome = Step::kCaller;
  return step;
}

}  // namespace cudaledger::preload
