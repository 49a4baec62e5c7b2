// Pinned and registered memory is forgotten through each runtime and driver call that makes it.
// LINK: -lcuda
// CUDA: 10.0
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

alignas(4096) static char blocks[2][8192];

int main() {
  void* buffer;
  // EXPECT kind=pinned_memory status=unreleased api=cudaMallocHost count=1 bytes=100
  OK(cudaMallocHost(&buffer, 100));
  FIX(cudaFreeHost(buffer));
  // EXPECT kind=pinned_memory status=unreleased api=cudaHostAlloc count=1 bytes=200
  OK(cudaHostAlloc(&buffer, 200, cudaHostAllocMapped));
  FIX(cudaFreeHost(buffer));
  // EXPECT kind=pinned_memory status=unreleased api=cuMemAllocHost count=1 bytes=300
  OK(cuMemAllocHost(&buffer, 300));
  FIX(cuMemFreeHost(buffer));
  // EXPECT kind=pinned_memory status=unreleased api=cuMemHostAlloc count=1 bytes=400
  OK(cuMemHostAlloc(&buffer, 400, CU_MEMHOSTALLOC_PORTABLE));
  FIX(cuMemFreeHost(buffer));

  OK(cudaHostRegister(blocks[0], 4096, 0));
  OK(cudaHostUnregister(blocks[0]));
  // EXPECT kind=registered_memory status=unreleased api=cudaHostRegister count=1 bytes=8192
  OK(cudaHostRegister(blocks[0], 8192, 0));
  FIX(cudaHostUnregister(blocks[0]));
  // EXPECT kind=registered_memory status=unreleased api=cuMemHostRegister count=1 bytes=4096
  OK(cuMemHostRegister(blocks[1], 4096, 0));
  FIX(cuMemHostUnregister(blocks[1]));
}
