// A plugin that forgets a plan of the cuFFT that is linked into it.
#include <cufft.h>

#include "tests/programs/program.h"

void Work(void) {
  cufftHandle plan = 0;
  REQUIRE(cufftPlan1d(&plan, 1024, CUFFT_C2C, 1) == CUFFT_SUCCESS);
}
