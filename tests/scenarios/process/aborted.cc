// The process aborts while it holds a buffer.
// SIGNAL: SIGABRT
#include <cuda_runtime_api.h>
#include <sys/resource.h>

#include "tests/scenarios/scenario.h"

int main() {
  const rlimit no_core_file{0, 0};
  OK(setrlimit(RLIMIT_CORE, &no_core_file));
  void* buffer;
  // EXPECT kind=device_memory status=unreleased count=1 bytes=100
  OK(cudaMalloc(&buffer, 100));
  FIX(cudaFree(buffer));
  std::abort();
}
