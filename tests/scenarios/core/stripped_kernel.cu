// In a correct program with no symbols, the real runtime's context and kernel library are not findings.
// LINK: -Xlinker -s
// SIGNAL: SIGKILL
#include <cuda_runtime_api.h>

#include <csignal>

#include "tests/scenarios/scenario.h"

__global__ void Nothing() {}

int main() {
  for (int round = 0; round < 2; ++round) {
    if (round != 0) OK(cudaDeviceReset());
    void* buffer;
    OK(cudaMalloc(&buffer, 64));
    Nothing<<<1, 1>>>();
    OK(cudaFree(buffer));
  }
  std::raise(SIGKILL);
}
