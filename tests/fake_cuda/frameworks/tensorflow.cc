// Stands in for TensorFlow's BFC allocator, of which there is one for the device and one for the host.
#include <cstdlib>

#include "tests/fake_cuda/frameworks/cache.h"

namespace tsl {

struct AllocationAttributes {};

class BFCAllocator {
 public:
  explicit BFCAllocator(bool on_host) : on_host_(on_host) {}
  virtual ~BFCAllocator() = default;
  virtual void* AllocateRaw(size_t alignment, size_t bytes, const AllocationAttributes& attributes);
  virtual void DeallocateRaw(void* address);

 private:
  bool on_host_;
  cudasim::Cache cache_;
};

void* BFCAllocator::AllocateRaw(size_t, size_t bytes, const AllocationAttributes&) {
  return on_host_ ? std::malloc(bytes) : reinterpret_cast<void*>(cache_.Allocate(bytes));
}

void BFCAllocator::DeallocateRaw(void* address) {
  on_host_ ? std::free(address) : static_cast<void>(cache_.Free(reinterpret_cast<uint64_t>(address)));
}

// Not constant, so that the calls stay virtual.
BFCAllocator* allocators[] = {new BFCAllocator(false), new BFCAllocator(true)};

}  // namespace tsl

extern "C" void* Allocate(size_t bytes) { return tsl::allocators[0]->AllocateRaw(256, bytes, {}); }
extern "C" void Free(void* address) { tsl::allocators[0]->DeallocateRaw(address); }
extern "C" void* AllocateOnHost(size_t bytes) { return tsl::allocators[1]->AllocateRaw(256, bytes, {}); }
