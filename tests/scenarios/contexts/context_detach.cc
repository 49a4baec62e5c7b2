// cuCtxDetach ends a context, but only when it undoes the last attachment.
// LINK: -lcuda
// CUDA: 10.0
#include <cuda.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cuInit(0));
  CUcontext context;
  CUdeviceptr buffer;
  OK(cuCtxCreate_v2(&context, 0, 0));
  // EXPECT kind=device_memory status=reclaimed count=1 bytes=100
  OK(cuMemAlloc(&buffer, 100));
  FIX(cuMemFree(buffer));
  OK(cuCtxDetach(context));

  // EXPECT kind=context status=unreleased count=1
  OK(cuCtxCreate_v2(&context, 0, 0));
  OK(cuMemAlloc(&buffer, 200));
  CUcontext attached;
  OK(cuCtxAttach(&attached, 0));
  OK(cuCtxDetach(attached));
  OK(cuMemFree(buffer));
  FIX(cuCtxDetach(context));
}
