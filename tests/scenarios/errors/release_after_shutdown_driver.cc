// A global releases through the driver after it has shut down, which counts as released.
// LINK: -lcuda
// CUDA: 10.0
#include <cuda.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

static struct Session {
  ~Session() {
    const CUresult result = cuMemFree(buffer);
    CHECK(result == CUDA_ERROR_DEINITIALIZED || result == CUDA_SUCCESS);
    RETURNS(result, cuCtxDestroy(context));
  }
  CUcontext context = nullptr;
  CUdeviceptr buffer = 0;
} session;

int main() {
  OK(cuInit(0));
  OK(cuCtxCreate_v2(&session.context, 0, 0));
  OK(cuMemAlloc(&session.buffer, 100));
}
