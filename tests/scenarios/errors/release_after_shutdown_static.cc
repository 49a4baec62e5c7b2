// A global frees its buffer after the static runtime has shut down, and no call reaches the driver.
// BUILDS: static per-thread
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

static struct Cache {
  ~Cache() {
    if (!scenario::Fixed()) RETURNS(cudaErrorCudartUnloading, cudaFree(buffer));
  }
  void* buffer = nullptr;
} cache;

int main() {
  // EXPECT kind=device_memory status=unreleased count=1 bytes=100
  OK(cudaMalloc(&cache.buffer, 100));
  FIX(cudaFree(cache.buffer));
}
