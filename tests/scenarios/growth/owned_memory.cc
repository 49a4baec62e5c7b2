// One plan at a time, each larger than the last: only what the plan owns grows.
// BUILDS: static
// LINK: -lcufft
// TWIN: none
#include <cufft.h>

#include "tests/scenarios/frame_clock.h"
#include "tests/scenarios/scenario.h"

int main() {
  cufftHandle plan;
  OK(cufftPlan1d(&plan, 1 << 20, CUFFT_C2C, 1));
  scenario::FrameClock clock;
  for (int frame = 0; frame < clock.kFrames; ++frame, clock.EndFrame()) {
    if (frame % 100 != 0) continue;
    OK(cufftDestroy(plan));
    // EXPECT kind=cufft_plan count=1 growing=true
    OK(cufftPlan1d(&plan, 1 << 20, CUFFT_C2C, 1 + frame / 100));
  }
}
