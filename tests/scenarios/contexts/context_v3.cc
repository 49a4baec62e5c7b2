// A context is forgotten that was made by the five-argument cuCtxCreate.
// LINK: -lcuda
// CUDA: 11.4
#include <cuda.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cuInit(0));
  CUcontext context;
  // EXPECT kind=context status=unreleased api=cuCtxCreate count=1 device=0
  OK(cuCtxCreate_v3(&context, nullptr, 0, CU_CTX_SCHED_BLOCKING_SYNC, 0));
  FIX(cuCtxDestroy(context));
}
