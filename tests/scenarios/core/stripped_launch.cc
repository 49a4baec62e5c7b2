// In a program with no symbols, a forgotten buffer is a finding and the runtime's own objects are not.
// ONLY: simulated
// LINK: -Xlinker -s
// SIGNAL: SIGKILL
// CUDA: 10.0
#include <cuda_runtime_api.h>

#include <csignal>

#include "tests/scenarios/scenario.h"

int main() {
  void* buffer;
  for (int round = 0; round < 2; ++round) {
    if (round != 0) OK(cudaDeviceReset());
    OK(cudaMalloc(&buffer, 64));
    OK(cudaLaunchKernel("kernel", dim3(), dim3(), nullptr, 0, nullptr));
    OK(cudaFree(buffer));
  }
  // EXPECT kind=device_memory status=unreleased count=1 bytes=100
  OK(cudaMalloc(&buffer, 100));
  FIX(cudaFree(buffer));
  std::raise(SIGKILL);
}
