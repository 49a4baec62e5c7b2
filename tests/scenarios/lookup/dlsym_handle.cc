// A program that does not link the driver opens it and looks up each call.
// CUDA: 10.0
#include <cuda.h>
#include <dlfcn.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

template <typename Function>
static Function* LookUp(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  CHECK(driver != nullptr);
  void* address = dlsym(driver, name);
  CHECK(address != nullptr);
  return reinterpret_cast<Function*>(address);
}

int main() {
  OK(LookUp<decltype(cuInit)>("cuInit")(0));
  CUcontext context;
  CUdeviceptr buffer;
  // EXPECT kind=context status=unreleased api=cuCtxCreate count=1
  OK(LookUp<decltype(cuCtxCreate_v2)>("cuCtxCreate_v2")(&context, 0, 0));
  // EXPECT kind=device_memory status=unreleased api=cuMemAlloc count=1 bytes=100
  OK(LookUp<decltype(cuMemAlloc)>("cuMemAlloc_v2")(&buffer, 100));
  FIX(LookUp<decltype(cuMemFree)>("cuMemFree_v2")(buffer));
  FIX(LookUp<decltype(cuCtxDestroy)>("cuCtxDestroy_v2")(context));
}
