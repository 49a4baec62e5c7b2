// Memory, events and streams are forgotten through each runtime call that makes them.
// CUDA: 10.0
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

int main() {
  void* buffer;
  OK(cudaMalloc(&buffer, 4096));
  OK(cudaFree(buffer));
  OK(cudaFree(nullptr));
  OK(cudaMalloc(&buffer, 0));
  for (int i = 0; i < 3; ++i) {
    // EXPECT kind=device_memory status=unreleased api=cudaMalloc count=3 bytes=3000 device=0
    OK(cudaMalloc(&buffer, 1000));
    FIX(cudaFree(buffer));
  }

  size_t pitch;
  // EXPECT kind=device_memory status=unreleased api=cudaMallocPitch count=1 bytes=5120
  OK(cudaMallocPitch(&buffer, &pitch, 100, 10));
  RETURNS(512, pitch);
  FIX(cudaFree(buffer));

  cudaPitchedPtr volume;
  // EXPECT kind=device_memory status=unreleased api=cudaMalloc3D count=1 bytes=10240
  OK(cudaMalloc3D(&volume, {100, 10, 2}));
  FIX(cudaFree(volume.ptr));

  // EXPECT kind=managed_memory status=unreleased api=cudaMallocManaged count=1 bytes=2000
  OK(cudaMallocManaged(&buffer, 2000));
  FIX(cudaFree(buffer));

  cudaEvent_t event;
  // EXPECT kind=event status=unreleased api=cudaEventCreate count=1 bytes=0
  OK(cudaEventCreate(&event));
  FIX(cudaEventDestroy(event));
  // EXPECT kind=event status=unreleased api=cudaEventCreateWithFlags count=1
  OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  FIX(cudaEventDestroy(event));

  cudaStream_t stream;
  // EXPECT kind=stream status=unreleased api=cudaStreamCreate count=1 bytes=0
  OK(cudaStreamCreate(&stream));
  FIX(cudaStreamDestroy(stream));
  // EXPECT kind=stream status=unreleased api=cudaStreamCreateWithFlags count=1
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  FIX(cudaStreamDestroy(stream));
  // EXPECT kind=stream status=unreleased api=cudaStreamCreateWithPriority count=1
  OK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, 0));
  FIX(cudaStreamDestroy(stream));
}
