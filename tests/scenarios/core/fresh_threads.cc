// A thread's first CUDA call finds no context, so the runtime binds one. That is no error.
// CUDA: 11.4
#include <cuda_runtime_api.h>

#include <thread>

#include "tests/scenarios/scenario.h"

int main() {
  void* buffer;
  void* pinned;
  void* ordered;
  cudaEvent_t event;
  cudaStream_t stream;
  const auto alone = [](auto call) { std::thread([&] { OK(call()); }).join(); };
  alone([&] { return cudaMalloc(&buffer, 64); });
  alone([&] { return cudaMallocHost(&pinned, 64); });
  alone([&] { return cudaMallocAsync(&ordered, 64, nullptr); });
  alone([&] { return cudaStreamCreate(&stream); });
  alone([&] { return cudaEventCreate(&event); });  // EXPECT kind=event status=unreleased count=1
  alone([&] { return cudaFree(buffer); });
  alone([&] { return cudaFreeHost(pinned); });
  alone([&] { return cudaFreeAsync(ordered, nullptr); });
  alone([&] { return cudaStreamDestroy(stream); });
  if (scenario::Fixed()) alone([&] { return cudaEventDestroy(event); });
}
