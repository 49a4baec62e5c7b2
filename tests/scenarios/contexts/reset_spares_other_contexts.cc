// Resetting the primary context leaves alone what is in a context from cuCtxCreate.
// LINK: -lcuda
// CUDA: 11.4
#include <cuda.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cuInit(0));
  CUcontext primary, own;
  OK(cuDevicePrimaryCtxRetain(&primary, 0));
  OK(cuCtxCreate_v2(&own, 0, 0));
  CUdeviceptr buffer;
  OK(cuMemAlloc(&buffer, 100));
  OK(cuDevicePrimaryCtxReset(0));
  OK(cuMemFree(buffer));
  OK(cuCtxDestroy(own));
  OK(cuDevicePrimaryCtxRelease(0));
}
