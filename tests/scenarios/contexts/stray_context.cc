// A program that works in a context of its own opens the primary context too. Its twin makes an event there.
// LINK: -lcuda
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

int main() {
  CUcontext own;
  CUdeviceptr memory;
  OK(cuInit(0));
#if CUDA_VERSION >= 13000
  OK(cuCtxCreate(&own, nullptr, 0, 0));
#else
  OK(cuCtxCreate(&own, 0, 0));
#endif
  OK(cuMemAlloc(&memory, 4096));
  OK(cuMemFree(memory));
  OK(cuCtxDestroy(own));

  OK(cudaFree(nullptr));
  cudaEvent_t event = nullptr;
  FIX(cudaEventCreate(&event));
  FIX(cudaEventDestroy(event));
}
