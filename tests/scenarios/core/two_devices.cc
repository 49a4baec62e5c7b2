// Each leak is reported on its own device, and a reset takes only that device's.
// ONLY: simulated
// CUDA: 10.0
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

int main() {
  void* buffer;
  OK(cudaSetDevice(1));
  // EXPECT kind=device_memory status=unreleased count=1 bytes=100 device=1
  OK(cudaMalloc(&buffer, 100));
  FIX(cudaFree(buffer));

  OK(cudaSetDevice(0));
  // EXPECT kind=device_memory status=reclaimed count=1 bytes=200 device=0
  OK(cudaMalloc(&buffer, 200));
  FIX(cudaFree(buffer));
  OK(cudaDeviceReset());
}
