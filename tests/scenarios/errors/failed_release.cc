// The driver refuses correct releases, so the objects stay alive until a retry succeeds.
// ONLY: simulated
// LINK: -lcuda
// CUDA: 10.0
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/control.h"
#include "tests/scenarios/scenario.h"

int main() {
  void* buffer;
  cudaStream_t stream;
  // EXPECT kind=device_memory status=unreleased count=1 bytes=100
  OK(cudaMalloc(&buffer, 100));
  OK(cudaStreamCreate(&stream));
  if (!scenario::Fixed()) {
    CudaSimFailNext("cuMemFree", CUDA_ERROR_ILLEGAL_ADDRESS);
    // EXPECT error=failed_release api=cudaFree count=1
    RETURNS(cudaErrorIllegalAddress, cudaFree(buffer));
    CudaSimFailNext("cuStreamDestroy", CUDA_ERROR_UNKNOWN);
    // EXPECT error=failed_release api=cuStreamDestroy count=1
    RETURNS(CUDA_ERROR_UNKNOWN, cuStreamDestroy(stream));
  }
  FIX(cudaFree(buffer));
  OK(cudaStreamDestroy(stream));
}
