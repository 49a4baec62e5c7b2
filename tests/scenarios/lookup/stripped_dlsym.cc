// A stripped program that looks the driver up itself, as an old runtime does, is not taken for a runtime.
// LINK: -Xlinker -s
// CUDA: 10.0
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "tests/scenarios/scenario.h"

int main() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  CHECK(driver != nullptr);
  const auto init = reinterpret_cast<decltype(&cuInit)>(dlsym(driver, "cuInit"));
  const auto retain =
      reinterpret_cast<decltype(&cuDevicePrimaryCtxRetain)>(dlsym(driver, "cuDevicePrimaryCtxRetain"));
  const auto release = reinterpret_cast<CUresult (*)(CUdevice)>(dlsym(driver, "cuDevicePrimaryCtxRelease"));
  OK(init(0));
  OK(cudaFree(nullptr));

  CUcontext context;
  // EXPECT kind=primary_context status=unreleased count=1
  OK(retain(&context, 0));
  FIX(release(0));
}
