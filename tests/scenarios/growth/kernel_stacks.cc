// Halfway through, the driver has to reserve larger stacks for kernels. That is a step, and no leak.
// LINK: -lcuda
// BUILDS: static
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/scenarios/frame_clock.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  scenario::FrameClock clock;
  for (int frame = 0; frame < clock.kFrames; ++frame, clock.EndFrame()) {
    if (frame == clock.kFrames / 2) OK(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 3072));
  }
}
