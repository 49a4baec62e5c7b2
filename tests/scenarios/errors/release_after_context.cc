// A buffer is freed after the end of its context took it.
// LINK: -lcuda
// CUDA: 10.0
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  CUcontext context;
  CUdeviceptr buffer;
  OK(cuCtxCreate_v2(&context, 0, 0));
  // EXPECT kind=device_memory status=reclaimed count=1 bytes=100
  OK(cuMemAlloc(&buffer, 100));
  FIX(cuMemFree(buffer));
  OK(cuCtxDestroy(context));
  if (scenario::Fixed()) return 0;
  // EXPECT error=double_release api=cuMemFree count=1
  FAILS(cuMemFree(buffer));
}
