// A kernel computes the right answer under the preload; an early return skips one free.
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

__global__ void Fill(int* out, int value) { out[threadIdx.x] = value; }

static int Process(int value) {
  int* device;
  // EXPECT kind=device_memory status=unreleased count=2 bytes=256
  OK(cudaMalloc(&device, 128));
  if (value % 5 == 0 && !scenario::Fixed()) return value;
  Fill<<<1, 32>>>(device, value);
  int result = 0;
  OK(cudaMemcpy(&result, device + 31, sizeof result, cudaMemcpyDeviceToHost));
  OK(cudaFree(device));
  return result;
}

int main() {
  for (int value = 1; value <= 10; ++value) RETURNS(value, Process(value));
}
