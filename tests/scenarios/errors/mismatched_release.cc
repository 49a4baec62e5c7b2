// Device and pinned memory are each passed to the other's release call, and stay alive.
// CUDA: 10.0
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

int main() {
  void *device, *pinned;
  // EXPECT kind=device_memory status=unreleased count=1 bytes=100
  OK(cudaMalloc(&device, 100));
  // EXPECT kind=pinned_memory status=unreleased count=1 bytes=200
  OK(cudaMallocHost(&pinned, 200));
  FIX(cudaFree(device));
  FIX(cudaFreeHost(pinned));
  if (scenario::Fixed()) return 0;
  // EXPECT error=mismatched_release api=cudaFreeHost count=1
  RETURNS(cudaErrorInvalidValue, cudaFreeHost(device));
  // EXPECT error=mismatched_release api=cudaFree count=1
  FAILS(cudaFree(pinned));
}
