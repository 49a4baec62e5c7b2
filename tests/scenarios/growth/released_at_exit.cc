// Grows for the whole run and tidies up at the end, so a check at exit alone finds nothing.
// BUILDS: static
#include <cuda_runtime_api.h>

#include <vector>

#include "tests/scenarios/frame_clock.h"
#include "tests/scenarios/scenario.h"

static void FreeAll(std::vector<void*>& buffers) {
  for (void* buffer : buffers) OK(cudaFree(buffer));
  buffers.clear();
}

int main() {
  OK(cudaFree(nullptr));
  std::vector<void*> history;
  std::vector<void*> batch;
  scenario::FrameClock clock;
  for (int frame = 0; frame < clock.kFrames; ++frame, clock.EndFrame()) {
    // EXPECT kind=device_memory status=released count=0 growing=true
    OK(cudaMalloc(&history.emplace_back(), 4096));
    if (scenario::Fixed()) FreeAll(history);

    OK(cudaMalloc(&batch.emplace_back(), 4096));
    if (batch.size() == 200) FreeAll(batch);
  }
  FreeAll(history);
}
