// Pools that a program describes through NVTX's memory extension. NVTX calls the library that the variable
// NVTX_INJECTION64_PATH names, and `cudaledger run` sets that if no other tool has.
#include "preload/core/ledger_access.h"
#include "preload/core/pool_events.h"

namespace cudaledger::preload::nvtx {
namespace {

constexpr Kind kKind = Kind::kNvtxBlock;
constexpr Api kApi{"nvtxMemRegionsRegister"};

// The parts of nvToolsExtMem.h that are needed. Older toolkits do not have it.
constexpr uint16_t kMemoryModule = 1;
constexpr uint16_t kCompatibility = 0x0102;
constexpr uint32_t kSubAllocator = 1;
constexpr uint32_t kVirtualAddress = 1;
enum Slot : uint8_t { kRegisterHeap, kUnregisterHeap, kResetHeap, kRegister, kResize, kUnregister, kSlots };

struct Range {
  size_t bytes;
  uintptr_t start;
};
struct HeapDescription {
  uint32_t header[2];
  uint32_t usage;
  uint32_t type;
  size_t range_size;
  const Range* range;
};
struct Batch {
  uint32_t header;
  uint32_t type;
  size_t count;
  size_t element_size;
  const char* elements;

  template <class Element>
  const Element& At(size_t number) const {
    return *reinterpret_cast<const Element*>(elements + number * element_size);
  }
};
struct NewRegions {
  uint32_t header;
  uint32_t type;
  uintptr_t heap;
  size_t count;
  size_t element_size;
  const char* elements;
  uintptr_t* handles;
};
struct Module {
  uint16_t version;
  uint16_t size;
  uint16_t id;
  uint16_t compatibility;
  size_t segment_count;
  const struct Segment {
    size_t id;
    size_t slot_count;
    void** slots;
  } * segments;
};

// The handle of a heap or a region is its address.
struct Heap {
  size_t bytes;
  int device;
};
Lock lock;
FlatMap<Key, Heap> heaps;

// Its device is -1 if it is unknown, or not device memory.
Heap FindHeap(uintptr_t handle) {
  const LockGuard locked(lock);
  const Heap* heap = locked ? heaps.Find({handle}) : nullptr;
  return heap == nullptr ? Heap{0, -1} : *heap;
}

uintptr_t RegisterHeap(void*, const HeapDescription* heap) {
  if (heap->usage != kSubAllocator || heap->type != kVirtualAddress || heap->range == nullptr)
    return UINTPTR_MAX;
  const ErrnoSaver keep;
  const int device = DeviceOfAddress(heap->range->start);
  if (device >= 0) StartWatching(kKind);
  if (const LockGuard locked(lock); locked) heaps.Set({heap->range->start}, {heap->range->bytes, device});
  return heap->range->start;
}

void ResetHeap(void*, uintptr_t handle) {
  if (const Heap heap = FindHeap(handle); heap.device >= 0) RecordRangeRelease(kKind, handle, heap.bytes);
}

void UnregisterHeap(void* domain, uintptr_t handle) {
  ResetHeap(domain, handle);
  if (const LockGuard locked(lock); locked) heaps.Erase({handle});
}

void Register(void*, const NewRegions* regions) {
  const Call call{kApi, CUDALEDGER_CALLER()};
  const Batch batch{0, regions->type, regions->count, regions->element_size, regions->elements};
  const int device = FindHeap(regions->heap).device;
  for (size_t number = 0; number < batch.count && batch.type == kVirtualAddress; ++number) {
    const auto& range = batch.At<Range>(number);
    const Block block{range.start, range.bytes, device};
    if (regions->handles != nullptr) regions->handles[number] = range.start;
    if (device >= 0) RecordBlocks(call, kKind, {&block, 1});
  }
}

// A region that is resized counts as made anew.
void Resize(void*, const Batch* batch) {
  const Call call{kApi, CUDALEDGER_CALLER()};
  for (size_t number = 0; number < batch->count && batch->type == kVirtualAddress; ++number) {
    const auto& range = batch->At<Range>(number);
    const Block block{range.start, range.bytes, RecordBlockRelease(kKind, range.start)};
    if (block.device >= 0) RecordBlocks(call, kKind, {&block, 1});
  }
}

void Unregister(void*, const Batch* batch) {
  for (size_t number = 0; number < batch->count; ++number)
    RecordBlockRelease(kKind, batch->At<uintptr_t>(number));
}

}  // namespace

// Returns whether it has filled in any of the module's functions.
extern "C" CUDALEDGER_EXPORT int InitializeInjectionNvtxExtension(const void* information) {
  const auto& module = *static_cast<const Module*>(information);
  if (module.id != kMemoryModule || !ShouldWatch(kKind)) return 0;
  if (module.compatibility != kCompatibility || module.segment_count == 0 ||
      module.segments->slot_count < kSlots) {
    StopWatching(kKind, "this version of NVTX's memory extension is not known");
    return 0;
  }
  void** slots = module.segments->slots;
  slots[kRegisterHeap] = reinterpret_cast<void*>(RegisterHeap);
  slots[kUnregisterHeap] = reinterpret_cast<void*>(UnregisterHeap);
  slots[kResetHeap] = reinterpret_cast<void*>(ResetHeap);
  slots[kRegister] = reinterpret_cast<void*>(Register);
  slots[kResize] = reinterpret_cast<void*>(Resize);
  slots[kUnregister] = reinterpret_cast<void*>(Unregister);
  return 1;
}

}  // namespace cudaledger::preload::nvtx
