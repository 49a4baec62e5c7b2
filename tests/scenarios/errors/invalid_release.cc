// An inner pointer and one that CUDA never made are freed, which leaves the buffer alive.
// CUDA: 10.0
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

int main() {
  void* buffer;
  // EXPECT kind=device_memory status=unreleased count=1 bytes=4096
  OK(cudaMalloc(&buffer, 4096));
  FIX(cudaFree(buffer));
  if (scenario::Fixed()) return 0;
  // EXPECT error=invalid_release api=cudaFree count=1
  RETURNS(cudaErrorInvalidValue, cudaFree(static_cast<char*>(buffer) + 512));
  char on_the_stack[8];
  for (char& byte : on_the_stack) {
    // EXPECT error=invalid_release count=8
    RETURNS(cudaErrorInvalidValue, cudaFree(&byte));
  }
}
