// Leaks that are not a straight line from the start.
// BUILDS: static
// SIGNAL: SIGKILL
// TWIN: none
#include <cuda_runtime_api.h>

#include <csignal>
#include <vector>

#include "tests/scenarios/frame_clock.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  void* buffer;
  void* workspace = nullptr;
  void* table = nullptr;
  int capacity = 0;
  std::vector<void*> batch;
  scenario::FrameClock clock;
  for (int frame = 0; frame < clock.kFrames; ++frame, clock.EndFrame()) {
    for (int tile = 0; tile < 10; ++tile) {
      cudaEvent_t done;
      OK(cudaEventCreate(&done));  // EXPECT kind=event count=20 growing=true
      if ((frame * 10 + tile) % 1000 != 999) OK(cudaEventDestroy(done));
    }

    // One leak starts late, and one is rare.
    if (frame >= 1000) OK(cudaMalloc(&buffer, 256));           // EXPECT count=1000 growing=true
    if (frame % 200 == 100) OK(cudaMalloc(&buffer, 1 << 20));  // EXPECT count=10 growing=true

    if (frame % 10 == 0) {
      OK(cudaFree(workspace));
      OK(cudaMalloc(&workspace, (frame + 1) << 12));  // EXPECT count=1 growing=true
    }
    if (frame >= capacity) {
      capacity = capacity == 0 ? 3 : 2 * capacity;
      OK(cudaFree(table));
      OK(cudaMalloc(&table, capacity << 12));  // EXPECT count=1 growing=true
    }

    // Only a third of each batch is freed.
    OK(cudaMalloc(&batch.emplace_back(), 512));  // EXPECT count=1340 growing=true
    if (batch.size() == 100) {
      for (size_t i = 67; i < batch.size(); ++i) OK(cudaFree(batch[i]));
      batch.clear();
    }
  }
  std::raise(SIGKILL);
}
