// The shared runtime refuses a release in a host callback before the driver sees it.
// BUILDS: shared
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

static void Done(void* buffer) {
  // EXPECT error=failed_release api=cudaFreeHost count=1
  RETURNS(cudaErrorNotPermitted, cudaFreeHost(buffer));
}

int main() {
  void* buffer;
  // EXPECT kind=pinned_memory status=unreleased count=1 bytes=100
  OK(cudaMallocHost(&buffer, 100));
  if (!scenario::Fixed()) OK(cudaLaunchHostFunc(nullptr, Done, buffer));
  OK(cudaStreamSynchronize(nullptr));
  FIX(cudaFreeHost(buffer));
}
