// A buffer is freed twice.
// CUDA: 10.0
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

int main() {
  void* buffer;
  OK(cudaMalloc(&buffer, 64));
  OK(cudaFree(buffer));
  if (scenario::Fixed()) buffer = nullptr;
  // EXPECT error=double_release api=cudaFree count=1
  RETURNS(scenario::Fixed() ? cudaSuccess : cudaErrorInvalidValue, cudaFree(buffer));
}
