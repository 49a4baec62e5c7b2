// An executed child gets a ledger of its own, and the shell between the two gets none.
// PROCESSES: 2
// CUDA: 10.0
#include <cuda_runtime_api.h>

#include "tests/scenarios/child_process.h"
#include "tests/scenarios/scenario.h"

int main(int, char** argv) {
  void* buffer;
  if (scenario::IsChild()) {
    // EXPECT kind=device_memory status=unreleased count=1 bytes=200
    OK(cudaMalloc(&buffer, scenario::ReadFromParent<size_t>()));
    FIX(cudaFree(buffer));
    return 0;
  }
  // EXPECT kind=device_memory status=unreleased count=1 bytes=100
  OK(cudaMalloc(&buffer, 100));
  scenario::RunChild(argv[0], size_t{200});
  FIX(cudaFree(buffer));
}
