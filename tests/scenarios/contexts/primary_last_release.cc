// Only the last release ends the primary context and takes what is left in it.
// LINK: -lcuda
// CUDA: 11.4
#include <cuda.h>

#include "tests/scenarios/scenario.h"

int main() {
  OK(cuInit(0));
  CUcontext context;
  OK(cuDevicePrimaryCtxRetain(&context, 0));
  OK(cuDevicePrimaryCtxRetain(&context, 0));
  OK(cuCtxSetCurrent(context));

  CUdeviceptr survivor, forgotten;
  OK(cuMemAlloc(&survivor, 100));
  // EXPECT kind=device_memory status=reclaimed count=1 bytes=200
  OK(cuMemAlloc(&forgotten, 200));
  OK(cuDevicePrimaryCtxRelease(0));
  OK(cuMemFree(survivor));
  FIX(cuMemFree(forgotten));
  OK(cuDevicePrimaryCtxRelease(0));
}
