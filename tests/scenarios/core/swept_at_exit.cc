// What the runtime's release at exit takes away is still a leak, not reclaimed.
// ONLY: simulated
// ENV: CUDASIM_NO_SHUTDOWN=1
// CUDA: 10.0
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

int main() {
  void* buffer;
  // EXPECT kind=device_memory status=unreleased count=1 bytes=100
  OK(cudaMalloc(&buffer, 100));
  FIX(cudaFree(buffer));
}
