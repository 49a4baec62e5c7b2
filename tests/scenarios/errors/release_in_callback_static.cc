// The static runtime's refusal of a release in a host callback cannot be seen, but the leak can.
// BUILDS: static per-thread
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

static void Done(void* buffer) { RETURNS(cudaErrorNotPermitted, cudaFreeHost(buffer)); }

int main() {
  void* buffer;
  // EXPECT kind=pinned_memory status=unreleased count=1 bytes=100
  OK(cudaMallocHost(&buffer, 100));
  if (!scenario::Fixed()) OK(cudaLaunchHostFunc(nullptr, Done, buffer));
  OK(cudaStreamSynchronize(nullptr));
  FIX(cudaFreeHost(buffer));
}
