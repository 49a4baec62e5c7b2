// A program on the CUDA 12 runtime and its plugin on CUDA 13 share a context and free each other's memory.
// PLUGIN: -ldl
// RUNTIMES: 12 13
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "tests/scenarios/scenario.h"

static int RuntimeMajor() {
  int version = 0;
  OK(cudaRuntimeGetVersion(&version));
  return version / 1000;
}

#ifdef PLUGIN
extern "C" void* Exchange(void* theirs) {
  RETURNS(13, RuntimeMajor());
  OK(cudaFree(theirs));
  void *forgotten, *ours;
  // EXPECT kind=device_memory status=unreleased api=cudaMalloc count=1 bytes=1300
  OK(cudaMalloc(&forgotten, 1300));
  FIX(cudaFree(forgotten));
  cudaEvent_t event;
  // EXPECT kind=event status=unreleased count=1
  OK(cudaEventCreate(&event));
  FIX(cudaEventDestroy(event));
  OK(cudaMalloc(&ours, 64));
  return ours;
}
#else
int main(int, char** argv) {
  RETURNS(12, RuntimeMajor());
  void *forgotten, *ours;
  // EXPECT kind=device_memory status=unreleased api=cudaMalloc count=1 bytes=1200
  OK(cudaMalloc(&forgotten, 1200));
  OK(cudaMalloc(&ours, 32));

  void* plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  CHECK(plugin != nullptr);
  OK(cudaFree(reinterpret_cast<void* (*)(void*)>(dlsym(plugin, "Exchange"))(ours)));
  FIX(cudaFree(forgotten));
}
#endif
