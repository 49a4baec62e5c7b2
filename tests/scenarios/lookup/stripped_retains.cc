// With no symbols to tell it from the runtime, the program's own retain is a finding through every door.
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
  void* doors[5] = {reinterpret_cast<void*>(&cuDevicePrimaryCtxRetain),
                    dlsym(dlopen("libcuda.so.1", RTLD_NOW), name), dlsym(RTLD_DEFAULT, name)};
  OK(cuGetProcAddress(name, &doors[3], 12000, 0, nullptr));
  OK(cudaGetDriverEntryPoint(name, &doors[4], cudaEnableDefault, nullptr));

  // Door n is used 2^n times, so that a wrong count tells which one was missed.
  for (int door = 0; door < 5; ++door) {
    for (int i = 0; i < 1 << door; ++i) {
      CUcontext context;
      // EXPECT kind=primary_context status=unreleased count=31
      OK(reinterpret_cast<decltype(&cuDevicePrimaryCtxRetain)>(doors[door])(&context, 0));
      FIX(cuDevicePrimaryCtxRelease(0));
    }
  }
  std::raise(SIGKILL);
}
