// Correct code that people suspect: buffers are released by unwinding, or only after main returns.
// CUDA: 10.0
#include <cuda_runtime_api.h>

#include <stdexcept>

#include "tests/scenarios/scenario.h"

struct Buffer {
  Buffer() { OK(cudaMalloc(&data, 1 << 20)); }
  ~Buffer() { OK(cudaFree(data)); }
  void* data;
};

static cudaStream_t stream;

int main() {
  OK(cudaSetDevice(0));
  cudaEvent_t event;
  OK(cudaEventCreate(&event));
  OK(cudaEventDestroy(event));
  OK(cudaDeviceReset());

  static Buffer released_by_static_destructor;
  OK(cudaStreamCreate(&stream));
  std::atexit([] { OK(cudaStreamDestroy(stream)); });

  bool caught = false;
  try {
    const Buffer released_by_unwinding;
    throw std::runtime_error("dropped frame");
  } catch (const std::runtime_error&) {
    caught = true;
  }
  CHECK(caught);

  size_t free_bytes, total_bytes;
  for (int i = 0; i < 1000; ++i) OK(cudaMemGetInfo(&free_bytes, &total_bytes));
}
