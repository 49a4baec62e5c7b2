// A context is forgotten that was made by the four-argument cuCtxCreate.
// LINK: -lcuda
// CUDA: 12.5
#include <cuda.h>

#include "tests/scenarios/scenario.h"

int main() {
  OK(cuInit(0));
  CUcontext context;
  // EXPECT kind=context status=unreleased api=cuCtxCreate count=1 device=0
  OK(cuCtxCreate_v4(&context, nullptr, CU_CTX_SCHED_BLOCKING_SYNC, 0));
  FIX(cuCtxDestroy(context));
}
