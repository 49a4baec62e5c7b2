// With no symbols to tell it from the runtime, the program's own retain is a finding by any lookup method.
// LINK: -lcuda -Xlinker -s
// SIGNAL: SIGKILL
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <csignal>

#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  const char* name = "cuDevicePrimaryCtxRetain";
  void* retain_by[5] = {reinterpret_cast<void*>(&cuDevicePrimaryCtxRetain),
                        dlsym(dlopen("libcuda.so.1", RTLD_NOW), name), dlsym(RTLD_DEFAULT, name)};
  OK(cuGetProcAddress(name, &retain_by[3], 12000, 0, nullptr));
  OK(cudaGetDriverEntryPoint(name, &retain_by[4], cudaEnableDefault, nullptr));

  // Lookup method n is used 2^n times, so that a wrong count tells which one was missed.
  for (int method = 0; method < 5; ++method) {
    for (int i = 0; i < 1 << method; ++i) {
      CUcontext context;
      // EXPECT kind=primary_context status=unreleased count=31
      OK(reinterpret_cast<decltype(&cuDevicePrimaryCtxRetain)>(retain_by[method])(&context, 0));
      FIX(cuDevicePrimaryCtxRelease(0));
    }
  }
  std::raise(SIGKILL);
}
