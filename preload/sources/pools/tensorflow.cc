// TensorFlow's BFC allocator, whose two virtual functions are bound by name. Pools of host memory use it too.
#include "preload/core/ledger_access.h"
#include "preload/core/pool_events.h"
#include "preload/elf/next_definition.h"

#define CUDALEDGER_BFC_ALLOCATE "_ZN3tsl12BFCAllocator11AllocateRawEmmRKNS_20AllocationAttributesE"
#define CUDALEDGER_BFC_DEALLOCATE "_ZN3tsl12BFCAllocator13DeallocateRawEPv"

namespace cudaledger::preload::tensorflow {
namespace {

constexpr Kind kKind = Kind::kTensorFlowBlock;
constexpr Api kApi{"TensorFlow allocation"};

Lock lock;
FlatMap<Key, int> devices;  // By allocator; -1 for the host.

// Several libraries may have a copy of the class. The object's table of virtual functions says whose it is.
void* RealFunctionOf(const void* allocator, const char* symbol) {
  return NextDefinition(symbol, nullptr, *static_cast<const uintptr_t*>(allocator)).function;
}

int DeviceOf(const void* allocator, uint64_t address) {
  const Key key{reinterpret_cast<uintptr_t>(allocator)};
  const LockGuard locked(lock);
  if (!locked) return -1;
  if (const int* known = devices.Find(key)) return *known;
  const int device = DeviceOfAddress(address);
  devices.Set(key, device);
  return device;
}

bool IsWatched() { return CurrentLedger() != nullptr && ShouldWatch(kKind); }

}  // namespace

CUDALEDGER_EXPORT void* Allocate(void*, size_t, size_t, const void*) __asm__(CUDALEDGER_BFC_ALLOCATE);
CUDALEDGER_EXPORT void Deallocate(void*, void*) __asm__(CUDALEDGER_BFC_DEALLOCATE);

// A failure is not recorded, since many callers ask for more than they need and then try again.
void* Allocate(void* allocator, size_t alignment, size_t bytes, const void* attributes) {
  const Call call{kApi, CUDALEDGER_CALLER()};
  const auto real = reinterpret_cast<decltype(&Allocate)>(RealFunctionOf(allocator, CUDALEDGER_BFC_ALLOCATE));
  void* address = real == nullptr ? nullptr : real(allocator, alignment, bytes, attributes);
  if (address == nullptr || !IsWatched()) return address;
  const ErrnoSaver keep;
  const auto value = reinterpret_cast<uintptr_t>(address);
  if (const Block block{value, bytes, DeviceOf(allocator, value)}; block.device >= 0) {
    StartWatching(kKind);
    RecordBlocks(call, kKind, {&block, 1});
  }
  return address;
}

void Deallocate(void* allocator, void* address) {
  if (IsWatched()) RecordBlockRelease(kKind, reinterpret_cast<uintptr_t>(address));
  if (void* real = RealFunctionOf(allocator, CUDALEDGER_BFC_DEALLOCATE))
    reinterpret_cast<decltype(&Deallocate)>(real)(allocator, address);
}

}  // namespace cudaledger::preload::tensorflow
