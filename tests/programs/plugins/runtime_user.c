// A plugin that leaks 2000 bytes through the runtime, shared or static.
#include <cuda_runtime_api.h>

#include "tests/programs/program.h"

void Work(void) {
  void* memory = NULL;
  REQUIRE(cudaMalloc(&memory, 2000) == cudaSuccess);
}
