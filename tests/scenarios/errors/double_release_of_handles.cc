// An event and a plan are destroyed twice, which only the simulated driver is sure to survive.
// ONLY: simulated
// LINK: -lcufft
#include <cuda_runtime_api.h>
#include <cufft.h>

#include "tests/scenarios/scenario.h"

int main() {
  cudaEvent_t event;
  cufftHandle plan;
  OK(cufftPlan1d(&plan, 256, CUFFT_C2C, 1));
  OK(cudaEventCreate(&event));
  OK(cudaEventDestroy(event));
  OK(cufftDestroy(plan));
  if (scenario::Fixed()) return 0;
  // EXPECT error=double_release api=cudaEventDestroy count=1
  FAILS(cudaEventDestroy(event));
  // EXPECT error=double_release api=cufftDestroy count=1
  FAILS(cufftDestroy(plan));
}
