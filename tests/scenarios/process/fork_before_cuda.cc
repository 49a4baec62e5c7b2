// Workers forked before CUDA starts each get a ledger of their own.
// PROCESSES: 3
// CUDA: 10.0
#include <cuda_runtime_api.h>
#include <unistd.h>

#include "tests/scenarios/child_process.h"
#include "tests/scenarios/scenario.h"

int main() {
  void* buffer;
  for (int worker = 0; worker < 2; ++worker) {
    const pid_t child = fork();
    if (child == 0) {
      // EXPECT kind=device_memory status=unreleased count=2 bytes=200
      OK(cudaMalloc(&buffer, 100));
      FIX(cudaFree(buffer));
      return 0;
    }
    scenario::WaitForSuccess(child);
  }
  // EXPECT kind=device_memory status=unreleased count=1 bytes=300
  OK(cudaMalloc(&buffer, 300));
  FIX(cudaFree(buffer));
}
