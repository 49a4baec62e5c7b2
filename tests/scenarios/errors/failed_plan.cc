// A plan that cuFFT refuses is an error, and leaves no handle behind.
// LINK: -lcufft
#include <cufft.h>

#include "tests/scenarios/scenario.h"

int main() {
  cufftHandle plan;
  // EXPECT error=failed_create api=cufftPlan1d count=1
  const cufftResult result = cufftPlan1d(&plan, scenario::Fixed() ? 256 : -1, CUFFT_C2C, 1);
  CHECK((result == CUFFT_SUCCESS) == scenario::Fixed());
  FIX(cufftDestroy(plan));
}
