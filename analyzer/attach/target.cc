// Reads a process's modules, symbols and stacks with libdw.
#include "analyzer/attach/target.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <cinttypes>
#include <filesystem>
#include <random>

#include "absl/strings/str_split.h"
#include "analyzer/model/frame.h"
#include "analyzer/os/proc.h"
#include "catalog/file_names.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kMaxMapsBytes = 64 << 20;
constexpr size_t kMaxFramesOfThread = 4096;
constexpr std::string_view kCLibraries = "libc libc-2.* libpthread libpthread-2.* libdl libdl-2.*";
constexpr std::string_view kLoaders = "ld-linux* ld-2.*";

std::string_view NameOf(Dwfl_Module* module) {
  return FileName(dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr));
}

// A path is the process's, which may have another root. The library reads a deleted file from memory.
int FindElf(Dwfl_Module* module, void** pid, const char* name, Dwarf_Addr base, char** file, Elf** elf) {
  const std::string path =
      name[0] != '/' || std::string_view(name).ends_with(" (deleted)")
          ? name
          : ProcPath(static_cast<pid_t>(reinterpret_cast<intptr_t>(*pid)), "root") + name;
  return dwfl_linux_proc_find_elf(module, pid, path.c_str(), base, file, elf);
}

std::vector<Dwfl_Module*> ModulesOf(Dwfl* session) {
  std::vector<Dwfl_Module*> modules;
  const auto add = [](Dwfl_Module* module, void**, const char*, Dwarf_Addr, void* list) -> int {
    static_cast<std::vector<Dwfl_Module*>*>(list)->push_back(module);
    return DWARF_CB_OK;
  };
  dwfl_getmodules(session, add, &modules, 0);
  return modules;
}

uint64_t FunctionIn(Dwfl_Module* module, std::string_view name) {
  for (int index = dwfl_module_getsymtab(module) - 1;
       index >= std::max(dwfl_module_getsymtab_first_global(module), 1); --index) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    const char* found = dwfl_module_getsym_info(module, index, &symbol, &address, nullptr, nullptr, nullptr);
    const std::string_view text = found == nullptr ? "" : found;
    if (symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
        text.substr(0, text.find('@')) == name)
      return address;
  }
  return 0;
}

}  // namespace

absl::StatusOr<Target> Target::Open(pid_t pid) {
  static const Dwfl_Callbacks kCallbacks{FindElf, [](auto...) { return -1; }, nullptr, nullptr};
  Target target;
  target.pid_ = pid;
  target.memory_ = File(open(ProcPath(pid, "mem").c_str(), O_RDWR | O_CLOEXEC));
  target.modules_.reset(dwfl_begin(&kCallbacks), dwfl_end);
  Dwfl* session = target.modules_.get();
  const absl::StatusOr<std::string> maps = ReadWholeFile(ProcPath(pid, "maps"), kMaxMapsBytes);
  if (target.memory_.fd() < 0 || !maps.ok() || session == nullptr ||
      dwfl_linux_proc_report(session, pid) != 0 || dwfl_report_end(session, nullptr, nullptr) != 0)
    return absl::NotFoundError(fmt::format("process {} cannot be read; it may have ended", pid));
  for (Dwfl_Module* module : ModulesOf(session)) {
    void** user_data = nullptr;
    dwfl_module_info(module, &user_data, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    *user_data = reinterpret_cast<void*>(intptr_t{pid});
  }
  if (dwfl_linux_proc_attach(session, pid, true) != 0)
    return absl::UnimplementedError(
        fmt::format("the stacks of process {} cannot be read: {}", pid, dwfl_errmsg(-1)));
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(*maps, '\n', absl::SkipEmpty()))) {
    Area& area = target.areas_.emplace_back();
    char rights[5] = {};
    std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s", &area.start, &area.end, rights);
    area.executable = rights[2] == 'x';
    area.is_first_stack = line.ends_with("[stack]");
  }
  std::error_code error;
  const std::string program = std::filesystem::read_symlink(ProcPath(pid, "exe"), error);
  // What an unwind needs is read now, and not while a thread is stopped.
  for (Dwfl_Module* module : ModulesOf(session)) {
    Dwarf_Addr start = 0, end = 0, bias = 0;
    dwfl_module_info(module, nullptr, &start, &end, nullptr, nullptr, nullptr, nullptr);
    if (std::ranges::none_of(target.areas_, [&](const Area& area) {
          return area.executable && area.start >= start && area.end <= end;
        }))
      continue;
    dwfl_module_eh_cfi(module, &bias);
    if (IsNamed(NameOf(module), kCLibraries)) continue;
    const bool is_program = NameOf(module) == FileName(program);
    const bool may_allocate = is_program || NameOf(module).find("alloc") != std::string_view::npos ||
                              NameOf(module).find("san.so") != std::string_view::npos;
    if (IsNamed(NameOf(module), kLoaders) ||
        (!is_program && may_allocate && FunctionIn(module, "calloc") != 0))
      target.locking_code_.push_back(module);
    target.program_has_allocator_ |= is_program && FunctionIn(module, "calloc") != 0;
    if (is_program || IsNamed(NameOf(module), kLoaders)) target.lasting_code_.push_back(module);
  }
  return target;
}

bool Target::Write(uint64_t address, const void* data, size_t size) const {
  return pwrite(memory_.fd(), data, size, static_cast<off_t>(address)) == static_cast<ssize_t>(size);
}

uint64_t Target::FunctionAt(std::string_view name) const {
  for (Dwfl_Module* module : ModulesOf(modules_.get())) {
    if (const uint64_t address = IsNamed(NameOf(module), kCLibraries) ? FunctionIn(module, name) : 0)
      return address;
  }
  return 0;
}

uint64_t Target::RoomForCode(size_t size) const {
  const auto page = static_cast<uint64_t>(getpagesize());
  for (Dwfl_Module* module : ModulesOf(modules_.get())) {
    if (!IsNamed(NameOf(module), kCLibraries) && !IsNamed(NameOf(module), "libm libm-2.* libcuda") &&
        std::ranges::count(lasting_code_, module) == 0)
      continue;
    Dwarf_Addr bias = 0;
    Elf* elf = dwfl_module_getelf(module, &bias);
    GElf_Phdr segment;
    for (int index = 0; elf != nullptr && gelf_getphdr(elf, index, &segment) != nullptr; ++index) {
      const uint64_t end = bias + segment.p_vaddr + segment.p_memsz;
      const uint64_t page_end = (end + page - 1) / page * page;
      const auto ends_here = [&](const Area& area) { return area.executable && area.end == page_end; };
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 && page_end - end >= size &&
          std::ranges::any_of(areas_, ends_here))
        return page_end - size;
    }
  }
  return 0;
}

uint64_t Target::FreeAddress() const {
  Area widest{};
  for (size_t next = 1; next < areas_.size() && !areas_[next - 1].is_first_stack; ++next) {
    if (areas_[next].start - areas_[next - 1].end > widest.end - widest.start)
      widest = {areas_[next - 1].end, areas_[next].start, false, false};
  }
  // The heap grows into a gap from below, and other mappings from above.
  constexpr uint64_t kLargestPage = 1 << 16;
  const uint64_t third = (widest.end - widest.start) / 3;
  std::random_device random;
  return third < kLargestPage
             ? 0
             : (widest.start + third + std::uniform_int_distribution<uint64_t>(0, third)(random)) /
                   kLargestPage * kLargestPage;
}

bool Target::HasRoomOnStack(uint64_t stack_pointer, size_t size) const {
  return std::ranges::any_of(areas_, [&](const Area& area) {
    return stack_pointer <= area.end && stack_pointer >= area.start + size;
  });
}

Target::Code Target::CodeAt(uint64_t address) const {
  Dwfl_Module* module = dwfl_addrmodule(modules_.get(), address);
  if (module == nullptr) return kUnknown;
  if (std::ranges::count(locking_code_, module) != 0) return kLoaderOrAllocator;
  return IsNamed(NameOf(module), kCLibraries) ? kCLibrary : kOther;
}

// The C library may be at the bottom of the stack, where it started the thread, and at the top of one that
// waits. Anywhere else it has called back, or a signal has interrupted it, perhaps with a lock held.
bool Target::IsAtSafePoint(pid_t thread, bool is_waiting) const {
  std::vector<Dwarf_Addr> addresses;
  const auto add = [](Dwfl_Frame* frame, void* data) -> int {
    auto& list = *static_cast<std::vector<Dwarf_Addr>*>(data);
    bool is_exact = false;
    if (!dwfl_frame_pc(frame, &list.emplace_back(), &is_exact)) return DWARF_CB_ABORT;
    list.back() -= is_exact ? 0 : 1;
    // A frame that a signal interrupted counts as unknown code.
    if (is_exact && list.size() > 1) list.back() = 0;
    return list.size() < kMaxFramesOfThread ? DWARF_CB_OK : DWARF_CB_ABORT;
  };
  dwfl_getthread_frames(modules_.get(), thread, add, &addresses);
  std::vector<Code> runs;
  for (const Dwarf_Addr address : addresses) {
    if (runs.empty() || runs.back() != CodeAt(address)) runs.push_back(CodeAt(address));
  }
  // The first thread has _start below the C library.
  if (thread == pid_ && runs.size() > 1 && runs.back() == kOther &&
      CodeAt(addresses[addresses.size() - 2]) == kCLibrary)
    runs.pop_back();
  return is_waiting
             ? runs == std::vector{kCLibrary, kOther, kCLibrary} || runs == std::vector{kOther, kCLibrary}
             : runs == std::vector{kOther, kCLibrary} && !program_has_allocator_;
}

}  // namespace cudaledger::analyzer
