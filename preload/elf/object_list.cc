// Walks the loader's list through dl_iterate_phdr, or directly where that would hang.
#include "preload/elf/object_list.h"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <cstring>

#include "preload/elf/fork_safety.h"

// Since glibc 2.35, and so not in the headers that releases are built with.
extern "C" __attribute__((weak)) int FindRelocatedObject(const void*, void*) __asm__("_dl_find_object");

namespace cudaledger::preload {
namespace {

struct Walk {
  bool (*visit)(const LoadedObject&, void*);
  void* context;
};

// A fork in the middle of a dlclose leaves an object in the list that is no longer mapped.
bool StartsWithHeader(const link_map& map) {
  auto* start = reinterpret_cast<void*>(map.l_addr);
  return start != nullptr && start < map.l_ld && msync(start, 1, MS_ASYNC) == 0 &&
         std::memcmp(start, ELFMAG, SELFMAG) == 0;
}

void WalkUnlocked(const Walk& walk) {
  for (const link_map* map = _r_debug.r_map; map != nullptr; map = map->l_next) {
    LoadedObject object{map->l_addr, map->l_name, {}};
    if (map == _r_debug.r_map) {
      object.headers = {reinterpret_cast<const ElfW(Phdr)*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)};
    } else if (StartsWithHeader(*map)) {
      const auto* file = reinterpret_cast<const ElfW(Ehdr)*>(map->l_addr);
      object.headers = {reinterpret_cast<const ElfW(Phdr)*>(map->l_addr + file->e_phoff), file->e_phnum};
    }
    if (object && walk.visit(object, walk.context)) return;
  }
}

}  // namespace

void VisitObjects(bool (*visit)(const LoadedObject&, void*), void* context) {
  Walk walk{visit, context};
  // A signal handler that never returns would leave the loader locked for the program's other threads.
  const ScopedBlockSignals blocked;
  if (ObjectListIsStill()) return WalkUnlocked(walk);
  const ScopedBlockFork hold;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) {
        const auto* walk = static_cast<const Walk*>(data);
        const LoadedObject object{
            info->dlpi_addr, info->dlpi_name, {info->dlpi_phdr, info->dlpi_phnum}, info->dlpi_tls_data};
        return object && walk->visit(object, walk->context) ? 1 : 0;
      },
      &walk);
}

LoadedObject ObjectAt(const void* address) {
  LoadedObject found;
  ForEachObject([&](const LoadedObject& object) {
    if (object.Contains(address)) found = object;
    return static_cast<bool>(found);
  });
  return found;
}

// dladdr takes the lock that dlopen and dlclose hold from start to end, and changes nothing.
void WaitForLoader() {
  if (ObjectListIsStill()) return;
  const ScopedBlockSignals blocked;
  Dl_info nothing;
  dladdr(nullptr, &nothing);
}

bool IsRelocated(const LoadedObject& object) {
  uint64_t answer[16];  // Room for a struct dl_find_object.
  return *object.name == '\0' || FindRelocatedObject == nullptr ||
         FindRelocatedObject(reinterpret_cast<const void*>(object.Start()), answer) == 0;
}

uint64_t UnloadEpoch::Refresh() {
  if (!LoaderIsStuck()) {
    const ScopedBlockSignals blocked;
    const ScopedBlockFork hold;
    // Stored under the loader's lock, so that it never goes back.
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t, void*) {
          const uint64_t unloads = info->dlpi_subs + presumed_unloads_;
          if (epoch_.load(std::memory_order_relaxed) != unloads) epoch_.store(unloads);
          return 1;
        },
        nullptr);
  }
  return epoch_.load();
}

}  // namespace cudaledger::preload
