// The runtime's own reference to the primary context is not a finding; the program's extra ones are.
// LINK: -lcuda
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaSetDevice(0));
  CUcontext context;
  for (int i = 0; i < 3; ++i) {
    // EXPECT kind=primary_context status=unreleased api=cuDevicePrimaryCtxRetain count=2
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    if (i == 1 || scenario::Fixed()) OK(cuDevicePrimaryCtxRelease(0));
  }

  void* buffer;
  OK(cudaMalloc(&buffer, 64));
  OK(cudaFree(buffer));
}
