// The program's own anonymous mappings. Each costs a system call anyway, so all are recorded.
#include <sys/mman.h>

#include <cstdarg>

#include "preload/heap_sampler/next.h"
#include "preload/heap_sampler/recording.h"
#include "preload/heap_sampler/sampling.h"
#include "preload/heap_sampler/setup.h"

namespace cudaledger::preload::heap {
namespace {

// What the allocator maps is counted as it hands it out.
bool Counts(const Caller& caller) {
  const Setup* setup = Setup::Get();
  return setup != nullptr && setup->interval != 0 && !setup->allocator.Contains(caller.return_address);
}

uint64_t InPages(size_t size) {
  const auto page = static_cast<size_t>(getpagesize());
  return (size + page - 1) / page * page;
}

// The kernel refuses an address inside a page.
bool Unmapping(const Caller& caller, void* start, size_t size) {
  const auto address = reinterpret_cast<uintptr_t>(start);
  if (address != InPages(address)) return false;
  if (records_all) cudaledger_block_sink.unmapped({address, InPages(size)});
  return Counts(caller) && cudaledger_heap_sink.unmapped(caller.return_address, address, InPages(size));
}

void Mapped(const Caller& caller, void* start, size_t size) {
  if (Counts(caller)) cudaledger_heap_sink.mapped(caller, reinterpret_cast<uintptr_t>(start), InPages(size));
}

void RecordMapping(const Caller& caller, void* start, size_t size, bool anonymous) {
  if (Setup::Get(); records_all)
    cudaledger_block_sink.mapped(caller.return_address, {reinterpret_cast<uintptr_t>(start), InPages(size)},
                                 anonymous);
}

}  // namespace

CUDALEDGER_EXPORT void* HookMmap(void* wish, size_t size, int protection, int flags, int fd,
                                 off_t offset) __asm__("mmap");
void* HookMmap(void* wish, size_t size, int protection, int flags, int fd, off_t offset) {
  void* start = Next<"mmap", void*(void*, size_t, int, int, int, off_t)>::Call(wish, size, protection, flags,
                                                                               fd, offset);
  if (start == MAP_FAILED) return start;
  const Caller caller = CUDALEDGER_CALLER();
  if ((flags & MAP_FIXED) != 0) Unmapping(caller, start, size);
  RecordMapping(caller, start, size, (flags & MAP_ANONYMOUS) != 0);
  // The others reserve addresses, most of which are never used.
  if ((flags & (MAP_ANONYMOUS | MAP_NORESERVE)) == MAP_ANONYMOUS && (protection & PROT_WRITE) != 0)
    Mapped(caller, start, size);
  return start;
}
CUDALEDGER_EXPORT __attribute__((alias("mmap"))) void* HookMmap64(void*, size_t, int, int, int,
                                                                  off_t) __asm__("mmap64");

CUDALEDGER_EXPORT int HookMunmap(void* start, size_t size) __asm__("munmap");
int HookMunmap(void* start, size_t size) {
  Unmapping(CUDALEDGER_CALLER(), start, size);
  return Next<"munmap", int(void*, size_t)>::Call(start, size);
}

CUDALEDGER_EXPORT void* HookMremap(void* old, size_t old_size, size_t size, int flags, ...) __asm__("mremap");
void* HookMremap(void* old, size_t old_size, size_t size, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  void* wish = (flags & ~MREMAP_MAYMOVE) != 0 ? va_arg(rest, void*) : nullptr;
  va_end(rest);
  const Caller caller = CUDALEDGER_CALLER();
  const ScopedMove move;
  const bool counted = Unmapping(caller, old, old_size);
  void* start =
      Next<"mremap", void*(void*, size_t, size_t, int, void*)>::Call(old, old_size, size, flags, wish);
  if (start != MAP_FAILED && (flags & MREMAP_FIXED) != 0) Unmapping(caller, start, size);
  start == MAP_FAILED ? RecordMapping(caller, old, old_size, false)
                      : RecordMapping(caller, start, size, false);
  if (counted) start == MAP_FAILED ? Mapped(caller, old, old_size) : Mapped(caller, start, size);
  return start;
}

}  // namespace cudaledger::preload::heap
