// A global frees its buffer after the shared runtime has shut down, which counts as released.
// BUILDS: shared
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

static struct Cache {
  ~Cache() { RETURNS(cudaErrorCudartUnloading, cudaFree(buffer)); }
  void* buffer = nullptr;
} cache;

int main() { OK(cudaMalloc(&cache.buffer, 100)); }
