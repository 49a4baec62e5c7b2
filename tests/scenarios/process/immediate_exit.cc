// _exit skips every destructor, the runtime's too, and is still an exit.
// CUDA: 10.0
#include <cuda_runtime_api.h>
#include <unistd.h>

#include "tests/scenarios/scenario.h"

int main() {
  void* buffer;
  // EXPECT kind=device_memory status=unreleased count=1 bytes=100
  OK(cudaMalloc(&buffer, 100));
  FIX(cudaFree(buffer));
  _exit(0);
}
