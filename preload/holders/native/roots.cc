// Everything writable is a root, but for the heap, the unused parts of stacks, and what the driver, the
// allocator and the preload keep.
#include "preload/holders/native/roots.h"

#include <sys/sysinfo.h>

namespace cudaledger::preload::holders {
namespace {

using format::Holding;

// The C library's record of a thread is smaller, and lies next to its thread pointer.
constexpr uintptr_t kThreadRecordBytes = 2560;
constexpr uintptr_t kMinSeparateBlock = 64 << 10;
constexpr uintptr_t kMaxGuardBytes = 1 << 20;
// Calls that get memory from an allocator, or give it back, past the hooks.
constexpr std::string_view kUnhookedCalls[] = {"mallocx",   "rallocx",   "xallocx",       "dallocx",
                                               "sdallocx",  "tc_malloc", "tc_new",        "tc_free",
                                               "mi_malloc", "mi_free",   "__libc_malloc", "__libc_free"};

class Roots {
 public:
  Roots(const AddressSpace& space, std::span<const ThreadSnapshot> threads, Marker& marker)
      : space_(space), threads_(threads), marker_(marker) {
    struct sysinfo system {};
    has_swap_ = sysinfo(&system) != 0 || system.totalswap != 0;
  }

  void Run() {
    ScanGlobals(Owner::kProgram);
    marker_.Drain();
    for (uint32_t number = 0; number < threads_.size(); ++number) ScanThread(number);
    marker_.Drain();
    ScanGlobals(Owner::kLibrary);
    marker_.Drain();
    ScanMappings();
    marker_.Drain();

    marker_.EnterCaches();
    ScanGlobals(Owner::kCache);
    ScanGlobals(Owner::kLoader);
    // glibc's allocator is also the C library, with its exit handlers and streams. No other holds anything.
    ScanGlobals(Owner::kAllocator, Marker::kBlockStarts);
    marker_.Drain();
    if (!marker_.HasUnreached()) return;
    ScanGlobals(Owner::kDriver, Marker::kBlockStartsNoHandles);
    ScanBlocksOfLoaderAndDriver();
    AccountForHeap();
    ScanUnknownMemory();
    marker_.Drain();
    if (marker_.HasUnreached() && UsesUnhookedCalls())
      marker_.Doubt("the program calls its allocator by names that are not recorded");
  }

 private:
  void Account(AddressRange range) {
    if (!accounted_.Add(range)) marker_.Doubt("the search ran out of memory");
  }

  // Programs reserve far more than they use, and pages that were never written hold nothing.
  void ScanResident(AddressRange range, Root root, Marker::Trust trust) {
    const auto page = static_cast<uintptr_t>(getpagesize());
    unsigned char resident[4096];
    for (uintptr_t at = range.start; at < range.end();) {
      const uintptr_t first = at / page * page;
      const uintptr_t end = std::min(range.end(), first + std::size(resident) * page);
      const size_t pages = (end - first + page - 1) / page;
      if (mincore(reinterpret_cast<void*>(first), end - first, resident) != 0 ||
          std::any_of(resident, resident + pages, [](unsigned char state) { return (state & 1) != 0; }))
        marker_.ScanRoot({at, std::min(range.end(), end + sizeof at) - at}, root, trust);
      at = end;
    }
  }

  // Returns how many bytes of the range are mapped at all.
  uintptr_t ScanWritable(AddressRange range, Root root, Marker::Trust trust = Marker::kAnyPointer) {
    uintptr_t mapped = 0;
    for (const Area& area : space_.AreasFrom(range.start)) {
      if (area.range.start >= range.end()) break;
      const uintptr_t start = std::max(range.start, area.range.start);
      const AddressRange part{start, std::min(range.end(), area.range.end()) - start};
      mapped += part.size;
      // A table may have been made read-only once it was filled.
      const bool own_memory = area.sort == Area::kAnonymous && !area.shared;
      if (!area.readable || !(area.writable || own_memory) || area.sort == Area::kDevice ||
          area.sort == Area::kSpecial)
        continue;
      own_memory && !has_swap_ ? ScanResident(part, root, trust) : marker_.ScanRoot(part, root, trust);
    }
    return mapped;
  }

  void ScanGlobals(Owner owner, Marker::Trust trust = Marker::kAnyPointer) {
    const Root root{owner == Owner::kDriver ? Holding::kDriver : Holding::kGlobal};
    for (const AddressSpace::Module& module : space_.modules()) {
      if (module.owner != owner ||
          (owner == Owner::kAllocator && !module.object.Dynamic().FindFunction("fopen")))
        continue;
      for (const auto& segment : module.object.headers) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0)
          ScanWritable({module.object.bias + segment.p_vaddr, segment.p_memsz}, root, trust);
      }
    }
  }

  void ScanThread(uint32_t number) {
    const ThreadSnapshot& thread = threads_[number];
    if (thread.state != ThreadSnapshot::kStopped) return;
    const uintptr_t pointer = thread.thread_pointer;
    RangeSet named;
    for (const StaticThreadData& data : space_.thread_data()) {
      const AddressRange range{pointer + data.offset, data.size};
      static_cast<void>(named.Add(range));
      Account(range);
      if (space_.OwnerOf(data.module) <= Owner::kCache) ScanWritable(range, {Holding::kThreadLocal, number});
    }
    const auto scan = [&](uintptr_t start, uintptr_t end, Holding::Type type) {
      named.ForEachGap({start, std::max(start, end) - start}, [&](AddressRange part) {
        ScanWritable(part, {type, number});
      });
    };
    marker_.ScanRoot({reinterpret_cast<uintptr_t>(thread.registers), sizeof thread.registers},
                     {Holding::kStack, number});

    // A thread's stack ends at its thread-local data, but for the first thread's.
    const auto first_stack = std::ranges::find(space_.areas(), Area::kMainStack, &Area::sort);
    const Area* home = space_.AreaAt(pointer);
    const bool is_first = thread.id == getppid();
    if (is_first && first_stack != space_.areas().end()) home = &*first_stack;
    if (home == nullptr) return marker_.Doubt("the stack of a thread could not be found");
    const uintptr_t top = is_first ? home->range.end() : pointer;
    const bool is_at_home = thread.at.stack_pointer >= home->range.start && thread.at.stack_pointer < top;
    // In a fiber or a signal handler, it is not known how much of the thread's own stack is in use.
    scan(is_at_home ? thread.lowest_in_use : home->range.start, top, Holding::kStack);
    Account({home->range.start, top - home->range.start});
    if (!is_at_home)
      marker_.ScanRoot({reinterpret_cast<uintptr_t>(&thread.at), sizeof thread.at},
                       {Holding::kStack, number});
    const uintptr_t record = processor::kThreadRecordFollowsPointer ? pointer : pointer - kThreadRecordBytes;
    // What follows the end of its page is another mapping, or is scanned as unknown memory.
    const uintptr_t page_end = (record + kThreadRecordBytes / 2) / 4096 * 4096 + 4096;
    scan(record, std::min(record + kThreadRecordBytes, page_end), Holding::kThreadLocal);
  }

  void ScanMappings() {
    for (uint32_t number = 0; number < heap_record.mappings().size(); ++number) {
      const RecordedMapping& mapping = heap_record.mappings()[number];
      Account(mapping.range);
      if (space_.OwnerOf(mapping.return_address) > Owner::kCache) continue;
      if (ScanWritable(mapping.range, {Holding::kMapping, number}) < mapping.range.size && mapping.anonymous)
        marker_.Doubt("some of the program's memory is marked not to be copied by fork");
    }
  }

  // The loader's blocks include the thread-local data of libraries that were loaded late.
  void ScanBlocksOfLoaderAndDriver() {
    heap_record.blocks.ForEach([&](const HeapBlock& block) {
      if (marker_.OwnerOf(block) == Owner::kDriver)
        marker_.ScanRoot({block.start, block.size}, {Holding::kDriver}, Marker::kBlockStartsNoHandles);
      if (marker_.OwnerOf(block) == Owner::kLoader && !heap_record.blocks.Mark(block.start))
        marker_.ScanRoot({block.start, block.size}, {Holding::kElsewhere});
    });
  }

  // A large block may have a mapping to itself, which the kernel lists together with its neighbours.
  void AccountForHeap() {
    AddressRange last;
    heap_record.blocks.ForEach([&](const HeapBlock& block) {
      if (last.Contains(block.start)) return;
      const Area* area = block.size < kMinSeparateBlock ? space_.AreaAt(block.start) : nullptr;
      Account(last = area != nullptr ? area->range : AddressRange{block.start, block.size});
    });
  }

  // What was mapped past the hooks: by the loader, or by a system call of the program's own.
  void ScanUnknownMemory() {
    for (const AddressSpace::Module& module : space_.modules()) Account(module.range);
    const Area* before = nullptr;
    for (const Area& area : space_.areas()) {
      const bool has_guard = before != nullptr && !before->readable && before->sort == Area::kAnonymous &&
                             before->range.size <= kMaxGuardBytes && before->range.end() == area.range.start;
      before = &area;
      if (!area.writable || (area.sort != Area::kAnonymous && area.sort != Area::kFile)) continue;
      accounted_.ForEachGap(area.range, [&](AddressRange part) {
        // Of the stack of a thread that has ended or has not begun, only its argument and its result count.
        if (has_guard && part.start == area.range.start && part.size > kThreadRecordBytes &&
            processor::kThreadRecordFollowsPointer)
          part = {part.end() - kThreadRecordBytes, kThreadRecordBytes};
        ScanWritable(part, {Holding::kElsewhere});
      });
    }
  }

  bool UsesUnhookedCalls() const {
    bool uses = false;
    for (const AddressSpace::Module& module : space_.modules()) {
      if (module.owner > Owner::kLibrary) continue;
      module.object.Dynamic().ForEachImport([&](const char* name, void* const* target) {
        uses |= *target != nullptr && std::ranges::count(kUnhookedCalls, name) != 0;
      });
    }
    return uses;
  }

  const AddressSpace& space_;
  std::span<const ThreadSnapshot> threads_;
  Marker& marker_;
  bool has_swap_;
  RangeSet accounted_;
};

}  // namespace

void MarkFromRoots(const AddressSpace& space, std::span<const ThreadSnapshot> threads, Marker& marker) {
  Roots(space, threads, marker).Run();
}

}  // namespace cudaledger::preload::holders
