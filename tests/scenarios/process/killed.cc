// The process is killed straight after its last call, as the out-of-memory killer would do it.
// SIGNAL: SIGKILL
// CUDA: 10.0
#include <cuda_runtime_api.h>

#include <csignal>

#include "tests/scenarios/scenario.h"

int main() {
  void* buffer;
  for (int frame = 0; frame < 500; ++frame) {
    OK(cudaMalloc(&buffer, 256));
    OK(cudaFree(buffer));
    // EXPECT kind=device_memory status=unreleased count=500 bytes=512000
    OK(cudaMalloc(&buffer, 1024));
    FIX(cudaFree(buffer));
  }
  std::raise(SIGKILL);
}
