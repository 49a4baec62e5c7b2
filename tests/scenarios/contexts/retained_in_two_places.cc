// Two parts of a program retain the primary context, and only one of them releases it.
// LINK: -lcuda
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

static CUcontext context;

[[gnu::noinline]] static void OpenDecoder() {
  OK(cuDevicePrimaryCtxRetain(&context, 0));  // EXPECT kind=primary_context status=unreleased count=3
}

[[gnu::noinline]] static void Encode() {
  OK(cuDevicePrimaryCtxRetain(&context, 0));
  OK(cuDevicePrimaryCtxRelease(0));
}

int main() {
  OK(cudaFree(nullptr));
  for (int i = 0; i < 3; ++i) {
    OpenDecoder();
    Encode();
    FIX(cuDevicePrimaryCtxRelease(0));
  }
}
