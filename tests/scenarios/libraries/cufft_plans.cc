// A cuFFT plan is forgotten through each call that makes one, and owns the memory that it took.
// LINK: -lcufft
// CUDA: 10.0
#include <cuda_runtime_api.h>
#include <cufft.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

constexpr int kPoints = 1 << 20;

static void PlanInOneCall() {
  cufftHandle plan;
  OK(cufftPlan1d(&plan, kPoints, CUFFT_C2C, 1));
  OK(cufftDestroy(plan));
  // EXPECT kind=cufft_plan status=unreleased api=cufftPlan1d count=1 bytes=0 owned_bytes>=8388608
  OK(cufftPlan1d(&plan, kPoints, CUFFT_C2C, 1));
  FIX(cufftDestroy(plan));
  // EXPECT kind=cufft_plan status=unreleased api=cufftPlan2d count=1
  OK(cufftPlan2d(&plan, 64, 64, CUFFT_R2C));
  FIX(cufftDestroy(plan));
  // EXPECT kind=cufft_plan status=unreleased api=cufftPlan3d count=1
  OK(cufftPlan3d(&plan, 16, 16, 16, CUFFT_C2C));
  FIX(cufftDestroy(plan));
  int size = kPoints;
  // EXPECT kind=cufft_plan status=unreleased api=cufftPlanMany count=1 owned_bytes>=8388608
  OK(cufftPlanMany(&plan, 1, &size, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, 1));
  FIX(cufftDestroy(plan));
}

static void PlanInTwoCalls() {
  cufftHandle plan;
  size_t work;
  // EXPECT kind=cufft_plan status=unreleased api=cufftCreate count=1 owned_bytes>=8388608
  OK(cufftCreate(&plan));
  OK(cufftMakePlan1d(plan, kPoints, CUFFT_C2C, 1, &work));
  FIX(cufftDestroy(plan));

  // EXPECT kind=cufft_plan status=unreleased count=1 owned_bytes>=1
  OK(cufftCreate(&plan));
  OK(cufftMakePlan2d(plan, 2, kPoints, CUFFT_C2C, &work));
  FIX(cufftDestroy(plan));

  // EXPECT kind=cufft_plan status=unreleased count=1 owned_bytes>=1
  OK(cufftCreate(&plan));
  OK(cufftMakePlan3d(plan, 2, 2, kPoints, CUFFT_C2C, &work));
  FIX(cufftDestroy(plan));

  int size = kPoints;
  // EXPECT kind=cufft_plan status=unreleased count=1 owned_bytes>=8388608
  OK(cufftCreate(&plan));
  OK(cufftMakePlanMany(plan, 1, &size, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, 1, &work));
  FIX(cufftDestroy(plan));

  long long wide_size = kPoints;
  // EXPECT kind=cufft_plan status=unreleased count=1 owned_bytes>=8388608
  OK(cufftCreate(&plan));
  OK(cufftMakePlanMany64(plan, 1, &wide_size, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, 1, &work));
  FIX(cufftDestroy(plan));

  const cudaDataType type = CUDA_C_32F;
  // EXPECT kind=cufft_plan status=unreleased count=1 owned_bytes>=8388608
  OK(cufftCreate(&plan));
  OK(cufftXtMakePlanMany(plan, 1, &wide_size, nullptr, 1, 0, type, nullptr, 1, 0, type, 1, &work, type));
  FIX(cufftDestroy(plan));
}

int main() {
  OK(cudaFree(nullptr));
  PlanInOneCall();
  PlanInTwoCalls();
}
