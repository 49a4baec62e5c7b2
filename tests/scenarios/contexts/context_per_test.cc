// A test suite's set-up makes a context, and its tear-down frees every buffer but not the context.
// LINK: -lcuda
// CUDA: 10.0
#include <cuda.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

static CUcontext OpenCamera() {
  CUcontext context;
  // EXPECT kind=context status=unreleased count=2
  OK(cuCtxCreate_v2(&context, 0, 0));
  return context;
}

int main() {
  OK(cuInit(0));
  for (int test = 0; test < 3; ++test) {
    CUcontext context = OpenCamera();
    CUdeviceptr image;
    OK(cuMemAlloc(&image, 1 << 20));
    OK(cuMemFree(image));
    if (test == 0 || scenario::Fixed()) OK(cuCtxDestroy(context));
  }
}
