// One leaking line that is reached through a thousand stacks, none of which holds more than one buffer.
// BUILDS: static
// TWIN: none
#include <cuda_runtime_api.h>

#include "tests/scenarios/frame_clock.h"
#include "tests/scenarios/scenario.h"

// Each bit of the route chooses one of two calls, and the sums keep the compiler from merging them.
[[gnu::noinline]] static int Handle(int route, int depth) {
  if (depth == 0) {
    void* buffer;
    OK(cudaMalloc(&buffer, 4096));  // EXPECT kind=device_memory count=1000 growing=true
    return 0;
  }
  static volatile int left;
  static volatile int right;
  if (route % 2 == 0) {
    left = Handle(route / 2, depth - 1);
    return left + 1;
  }
  right = Handle(route / 2, depth - 1);
  return right + 2;
}

int main() {
  OK(cudaFree(nullptr));
  scenario::FrameClock clock;
  for (int frame = 0; frame < clock.kFrames; ++frame, clock.EndFrame())
    if (frame % 2 == 0) Handle(frame / 2, 10);
}
