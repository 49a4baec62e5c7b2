// cuGetProcAddress gives a different signature or default stream for one name, by version and flag.
// LINK: -lcuda
#include <cuda.h>

#include <initializer_list>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

template <typename Function>
static Function* Resolve(const char* name, int version, cuuint64_t flags = 0) {
  void* address = nullptr;
  OK(cuGetProcAddress(name, &address, version, flags, nullptr));
  CHECK(address != nullptr);
  return reinterpret_cast<Function*>(address);
}

int main() {
  OK(cuInit(0));
  const auto destroy = Resolve<decltype(cuCtxDestroy)>("cuCtxDestroy", 12000);
  CUcontext older, newer;
  // EXPECT kind=context status=unreleased api=cuCtxCreate count=1
  OK(Resolve<decltype(cuCtxCreate_v2)>("cuCtxCreate", 3020)(&older, 0, 0));
  // EXPECT kind=context status=unreleased api=cuCtxCreate count=1
  OK(Resolve<decltype(cuCtxCreate_v3)>("cuCtxCreate", 11040)(&newer, nullptr, 0, 0, 0));

  for (const int flag : {CU_GET_PROC_ADDRESS_LEGACY_STREAM, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM}) {
    CUdeviceptr buffer;
    // EXPECT kind=async_memory status=unreleased api=cuMemAllocAsync count=2 bytes=200
    OK(Resolve<decltype(cuMemAllocAsync)>("cuMemAllocAsync", 11020, flag)(&buffer, 100, nullptr));
    FIX(Resolve<decltype(cuMemFreeAsync)>("cuMemFreeAsync", 11020, flag)(buffer, nullptr));
  }
  OK(cuCtxSynchronize());
  FIX(destroy(newer));
  FIX(destroy(older));
}
