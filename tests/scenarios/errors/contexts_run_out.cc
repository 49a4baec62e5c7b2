// Forgotten contexts fill the device, until no more can be made.
// ONLY: simulated
// LINK: -lcuda
// ENV: CUDASIM_MAX_CONTEXTS=25
// CUDA: 10.0
#include <cuda.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cuInit(0));
  for (int test = 0; test < 28; ++test) {
    CUcontext context;
    // EXPECT kind=context status=unreleased count=25
    // EXPECT error=failed_create api=cuCtxCreate count=3
    const CUresult result = cuCtxCreate_v2(&context, 0, 0);
    RETURNS(test < 25 || scenario::Fixed() ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY, result);
    FIX(cuCtxDestroy(context));
  }
}
