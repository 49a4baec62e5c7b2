// An allocation and an overlapping registration fail, and the program still sees the runtime's error.
// CUDA: 10.0
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

alignas(4096) static char block[8192];

int main() {
  void* buffer;
  OK(cudaHostRegister(block, sizeof block, 0));
  if (!scenario::Fixed()) {
    // EXPECT error=failed_create api=cudaMalloc count=1
    RETURNS(cudaErrorMemoryAllocation, cudaMalloc(&buffer, size_t{1} << 46));
    RETURNS(cudaErrorMemoryAllocation, cudaGetLastError());
    OK(cudaGetLastError());
    // EXPECT error=failed_create api=cudaHostRegister count=1
    RETURNS(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(block + 4096, 4096, 0));
  }
  OK(cudaHostUnregister(block));
}
