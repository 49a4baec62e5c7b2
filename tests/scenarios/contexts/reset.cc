// A device reset takes back what the program forgot; the same addresses are then handed out again.
// CUDA: 10.0
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

int main() {
  void* buffer;
  cudaEvent_t event;
  // EXPECT kind=device_memory status=reclaimed count=1 bytes=777
  OK(cudaMalloc(&buffer, 777));
  // EXPECT kind=event status=reclaimed count=1
  OK(cudaEventCreate(&event));
  FIX(cudaFree(buffer));
  FIX(cudaEventDestroy(event));
  OK(cudaDeviceReset());

  OK(cudaMalloc(&buffer, 777));
  OK(cudaFree(buffer));
  // EXPECT kind=device_memory status=unreleased count=1 bytes=888
  OK(cudaMalloc(&buffer, 888));
  FIX(cudaFree(buffer));
}
