// One green context is forgotten; another is destroyed, which does not end its streams.
// LINK: -lcuda
// CUDA: 12.5
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

static CUdevResourceDesc SomeMultiprocessors() {
  CUdevResource all{}, some{};
  unsigned groups = 1;
  CUdevResourceDesc description;
  OK(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
  OK(cuDevSmResourceSplitByCount(&some, &groups, &all, nullptr, 0, 8));
  OK(cuDevResourceGenerateDesc(&description, &some, 1));
  return description;
}

int main() {
  OK(cudaFree(nullptr));
  CUgreenCtx green;
  // EXPECT kind=green_context status=unreleased api=cuGreenCtxCreate count=1
  OK(cuGreenCtxCreate(&green, SomeMultiprocessors(), 0, CU_GREEN_CTX_DEFAULT_STREAM));
  FIX(cuGreenCtxDestroy(green));

  OK(cuGreenCtxCreate(&green, SomeMultiprocessors(), 0, CU_GREEN_CTX_DEFAULT_STREAM));
  CUstream stream;
  // EXPECT kind=stream status=unreleased api=cuGreenCtxStreamCreate count=1
  OK(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
  FIX(cuStreamDestroy(stream));

  CUcontext context;
  OK(cuCtxFromGreenCtx(&context, green));
  OK(cuCtxPushCurrent(context));
  // EXPECT kind=stream status=unreleased api=cuStreamCreate count=1
  OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  FIX(cuStreamDestroy(stream));
  OK(cuCtxPopCurrent(&context));
  OK(cuGreenCtxDestroy(green));
}
