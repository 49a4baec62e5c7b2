// A video pipeline that is killed after a while. Five sites hold memory; only the two small ones grow.
// BUILDS: static
// SIGNAL: SIGKILL
// TWIN: none
#include <cuda_runtime_api.h>

#include <csignal>
#include <deque>

#include "tests/scenarios/frame_clock.h"
#include "tests/scenarios/scenario.h"

int main() {
  void* buffer;
  // EXPECT kind=device_memory count=50 growing=false
  for (int layer = 0; layer < 50; ++layer) OK(cudaMalloc(&buffer, 4 << 20));

  std::deque<void*> recent_frames;
  scenario::FrameClock clock;
  for (int frame = 0; frame < clock.kFrames; ++frame, clock.EndFrame()) {
    OK(cudaMalloc(&buffer, 65536));  // EXPECT kind=device_memory count=64 growing=false
    recent_frames.push_back(buffer);
    if (recent_frames.size() > 64) {
      OK(cudaFree(recent_frames.front()));
      recent_frames.pop_front();
    }
    // EXPECT kind=device_memory count=100 growing=false
    if (frame < 400 && frame % 4 == 0) OK(cudaMalloc(&buffer, 32768));
    // EXPECT kind=device_memory count=40 growing=true
    if (frame % 50 == 0) OK(cudaMalloc(&buffer, 512));

    cudaEvent_t done;
    OK(cudaEventCreate(&done));  // EXPECT kind=event count=1000 growing=true
    if (frame % 2 == 0) OK(cudaEventDestroy(done));
  }
  std::raise(SIGKILL);
}
