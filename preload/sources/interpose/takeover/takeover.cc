// An object reaches a function through a slot that the loader has filled, or through a pointer that it got
// from dlsym or cuGetProcAddress. Both are replaced, each by one atomic store, while the program runs.
#include "preload/sources/interpose/takeover/takeover.h"

#include <dlfcn.h>

#include "catalog/libraries.h"
#include "config/attach_request.h"
#include "preload/base/lock.h"
#include "preload/base/page_access.h"
#include "preload/base/text.h"
#include "preload/core/tracking_gaps.h"
#include "preload/elf/object_list.h"
#include "preload/elf/real_loader.h"
#include "preload/sources/interpose/binding/hook_names.h"
#include "preload/sources/interpose/binding/real_functions.h"
#include "preload/sources/interpose/takeover/real_addresses.h"
#include "preload/unwind/stack_reader.h"

namespace cudaledger::preload {
namespace {

constexpr uintptr_t kWord = sizeof(uintptr_t);
constexpr uintptr_t kSmallestPage = 4096;

LoadedObject preload;
Lock protection_lock;
std::atomic<uint64_t> objects_seen{0};

const char* NameOf(const LoadedObject& object) {
  return *object.name != '\0' ? object.name : program_invocation_name;
}

// The loader, the C library and the driver call none of the hooked functions for the program.
bool IsLeftAlone(const LoadedObject& object) {
  return object.IsPreload() || IsDriverFile(BaseName(object.name)) ||
         IsNamed(BaseName(object.name), "libc libc-2.* ld-linux* ld-2.* libdl libdl-2.*");
}

// The loader has made some of an object's data read-only after filling it in.
bool Replace(const LoadedObject& object, void** place, void* old, void* replacement) {
  const auto swap = [&] {
    __atomic_compare_exchange_n(place, &old, replacement, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  };
  const LockGuard locked(protection_lock);
  if (!locked || reinterpret_cast<uintptr_t>(place) % kWord != 0) return false;
  if (IsWritable(place)) return swap(), true;
  const auto page = static_cast<uintptr_t>(getpagesize());
  const auto address = reinterpret_cast<uintptr_t>(place);
  const ElfW(Phdr)* sealed = object.FindHeader(PT_GNU_RELRO);
  void* start = reinterpret_cast<void*>(address / page * page);
  if (sealed == nullptr || address - object.bias - sealed->p_vaddr >= sealed->p_memsz ||
      mprotect(start, page, PROT_READ | PROT_WRITE) != 0)
    return false;
  swap();
  mprotect(start, page, PROT_READ);
  return true;
}

// False if a slot that matters could not be changed.
bool TakeOverSlots(const LoadedObject& object) {
  const DynamicSection exports = preload.Dynamic();
  const DynamicSection references = object.Dynamic();
  bool whole = true;
  references.ForEachReference([&](const char* name, uint32_t symbol, void* const* slot) {
    // Only a framework's calls to its own C++ functions are of interest. The program may define `exit`
    // itself.
    if (name[0] == '_' && name[1] == 'Z' ? exports.FindFunction(name) == nullptr : references.Defines(symbol))
      return;
    void* const old = reinterpret_cast<void*>(Peek(reinterpret_cast<uintptr_t>(slot)));
    if (old == nullptr || preload.Contains(old)) return;
    void* const hook = exports.FindFunction(name, references.VersionNeeded(symbol));
    whole &= hook != nullptr ? Replace(object, const_cast<void**>(slot), old, hook)
                             : !(MayBeHooked(name) && IsTrackedApi(name));
  });
  return whole;
}

void ForEachDataWord(const LoadedObject& object, auto visit) {
  for (const ElfW(Phdr) & segment : object.headers) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    const uintptr_t end = (object.bias + segment.p_vaddr + segment.p_memsz) / kWord * kWord;
    for (uintptr_t at = (object.bias + segment.p_vaddr + kWord - 1) / kWord * kWord; at < end;) {
      const uintptr_t page_end = std::min(end, at / kSmallestPage * kSmallestPage + kSmallestPage);
      for (const bool readable = PageProbe().Readable(at); readable && at < page_end; at += kWord)
        visit(at, Peek(at));
      at = page_end;
    }
  }
}

bool TakeOverPointers(const LoadedObject& object, const RealAddresses& addresses) {
  PrivateVector<uintptr_t> places;
  bool whole = true;
  bool has_export_table = false;
  bool has_peer_attribute = false;
  const AddressRange own = object.Range();
  ForEachDataWord(object, [&](uintptr_t at, uintptr_t word) {
    if (word == 0) return;
    has_export_table |= word == addresses.export_table();
    has_peer_attribute |= word == addresses.peer_attribute();
    if (addresses.HookAt(word) != nullptr && !own.Contains(word)) whole &= places.Push(at);
  });
  const bool has_runtime = has_export_table && has_peer_attribute;
  const auto lookup = has_runtime ? format::LookupMethod::kResolver : format::LookupMethod::kDlsym;
  if (has_runtime) NoteRuntime(reinterpret_cast<const void*>(own.start), lookup);
  for (const uintptr_t at : places) {
    void* const old = reinterpret_cast<void*>(Peek(at));
    if (Hook* hook = addresses.HookAt(reinterpret_cast<uintptr_t>(old)))
      whole &= Replace(object, reinterpret_cast<void**>(at), old, Bind(*hook, old, lookup, has_runtime));
  }
  places.Free();
  return whole;
}

uint64_t ObjectsEverLoaded() {
  uint64_t count = 0;
  dl_iterate_phdr([](dl_phdr_info* info, size_t,
                     void* result) { return *static_cast<uint64_t*>(result) = info->dlpi_adds, 1; },
                  &count);
  return count;
}

// Inside dlopen, when the new objects have been relocated and before their constructors run. They are the
// last in the list, and have looked nothing up yet.
void OnLoad() {
  const ErrnoSaver keep;
  const uint64_t ever = ObjectsEverLoaded();
  const uint64_t fresh = ever - objects_seen.exchange(ever);
  if (fresh == 0) return;
  uint64_t left = 0;
  ForEachObject([&](const LoadedObject&) { return ++left, false; });
  Text<256> failed;
  ForEachObject([&](const LoadedObject& object) {
    if (left-- <= fresh && !IsLeftAlone(object) && !TakeOverSlots(object))
      failed.Assign(BaseName(object.name));
    return false;
  });
  if (!failed.empty()) NoteGap(format::TrackingGap::kNotTakenOver, failed.view());
}

void WatchLoads() {
  const Scratch<Path> path;
  const std::string_view own = preload.name;
  if (path) path->Assign(First(own, own.size() - BaseName(own).size())).Append(kLoadWatcherLibrary);
  void* watcher = path ? dlopen(path->c_str(), RTLD_NOW | RTLD_GLOBAL) : nullptr;
  auto* callback = static_cast<std::atomic<void (*)()>*>(
      watcher == nullptr ? nullptr : LookUp(watcher, "cudaledger_on_load"));
  if (callback == nullptr)
    return NoteGap(format::TrackingGap::kNotTakenOver, "in any library that is loaded later");
  if (*callback == nullptr) objects_seen = ObjectsEverLoaded();
  *callback = OnLoad;
}

void ForEachPinnedObject(auto visit) {
  using Name = Text<4000>;
  PrivateVector<Name> names;
  ForEachObject([&](const LoadedObject& object) { return !names.Push(Name().Assign(object.name)); });
  for (const Name& name : names) {
    const PinnedObject pinned(name.empty() ? nullptr : name.c_str());
    link_map* map = nullptr;
    if (!pinned || dlinfo(pinned.handle(), RTLD_DI_LINKMAP, &map) != 0) continue;
    if (const LoadedObject object = ObjectAt(map->l_ld)) visit(object);
  }
  names.Free();
}

}  // namespace

void TakeOverCalls(void (*then)(const LoadedObject& object)) {
  if (!preload) preload = ObjectAt(&preload);
  WatchLoads();
  RealAddresses addresses;
  // The second round is for what was being looked up, or bound lazily, during the first.
  for (const bool last : {false, true}) {
    ForEachPinnedObject([&](const LoadedObject& object) { addresses.AddThoseOf(object); });
    ForEachPinnedObject([&](const LoadedObject& object) {
      if (IsLeftAlone(object)) return;
      const bool has_slots = TakeOverSlots(object);
      const bool has_pointers = TakeOverPointers(object, addresses);
      if (last && !(has_slots && has_pointers))
        NoteGap(format::TrackingGap::kNotTakenOver, BaseName(NameOf(object)));
      if (last) then(object);
    });
  }
  NoteAddressesOnHeap(addresses);
}

}  // namespace cudaledger::preload
