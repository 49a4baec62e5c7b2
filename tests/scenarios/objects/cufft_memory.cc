// What cufftXtMalloc hands out is the caller's, although that call leaves no frame.
// LINK: -lcufft
// BUILDS: static
#include <cuda_runtime_api.h>
#include <cufft.h>

#include "tests/fake_cuda/library_objects.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  cufftHandle plan;
  int devices[] = {0, 0};
  size_t work_sizes[2];
  OK(cufftCreate(&plan));
  OK(cufftXtSetGPUs(plan, 2, devices));
  OK(cufftMakePlan2d(plan, 256, 256, CUFFT_C2C, work_sizes));
  void* descriptor;
  // EXPECT kind=device_memory status=unreleased api=cufftXtMalloc count>=1
  OK(cufftXtMalloc(plan, &descriptor, kCufftInPlace));
  FIX(cufftXtFree(descriptor));
  OK(cufftDestroy(plan));
}
