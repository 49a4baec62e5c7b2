// Threads race for the same addresses: one frees a handle just as another is given its value.
// CUDA: 10.0
#include <cuda_runtime_api.h>

#include <thread>

#include "tests/scenarios/scenario.h"

static void Work() {
  void* buffer;
  cudaEvent_t event;
  for (int i = 0; i < 2000; ++i) {
    OK(cudaMalloc(&buffer, 256));
    OK(cudaEventCreate(&event));
    OK(cudaFree(buffer));
    OK(cudaEventDestroy(event));
    if (i % 400 != 0) continue;
    // EXPECT kind=device_memory status=unreleased count=40 bytes=12000
    OK(cudaMalloc(&buffer, 300));
    FIX(cudaFree(buffer));
  }
}

int main() {
  std::thread workers[8];
  for (std::thread& worker : workers) worker = std::thread(Work);
  for (std::thread& worker : workers) worker.join();
}
