// Driver calls that the runtime hands out are the program's own, not the runtime's.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

template <typename Function>
static Function* Resolve(const char* name) {
  void* address = nullptr;
  OK(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault, nullptr));
  CHECK(address != nullptr);
  return reinterpret_cast<Function*>(address);
}

int main() {
  OK(cudaFree(nullptr));
  CUdeviceptr buffer;
  // EXPECT kind=device_memory status=unreleased api=cuMemAlloc count=1 bytes=100
  OK(Resolve<decltype(cuMemAlloc)>("cuMemAlloc")(&buffer, 100));
  FIX(cudaFree(reinterpret_cast<void*>(buffer)));

  CUcontext context;
  // EXPECT kind=primary_context status=unreleased count=1
  OK(Resolve<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain")(&context, 0));
  FIX(Resolve<decltype(cuDevicePrimaryCtxRelease)>("cuDevicePrimaryCtxRelease")(0));
}
