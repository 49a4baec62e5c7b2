// cuFFT leaves a thread without a context as it found it. Its plans are still on the device of their memory.
// LINK: -lcufft
#include <cufft.h>

#include "tests/scenarios/scenario.h"

constexpr int kPoints = 1 << 20;

int main() {
  cufftHandle first, second;
  size_t work;
  // EXPECT kind=cufft_plan status=unreleased device=0 count=1 owned_bytes>=8388608
  OK(cufftPlan1d(&first, kPoints, CUFFT_C2C, 1));
  // EXPECT kind=cufft_plan status=unreleased device=0 count=1 owned_bytes>=8388608
  OK(cufftCreate(&second));
  OK(cufftMakePlan1d(second, kPoints, CUFFT_C2C, 1, &work));
  FIX(cufftDestroy(second));
  FIX(cufftDestroy(first));
}
