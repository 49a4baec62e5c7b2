// A healthy service that is killed. Every site holds something, most have risen, and none is growing.
// BUILDS: static
// SIGNAL: SIGKILL
// TWIN: none
#include <cuda_runtime_api.h>

#include <csignal>
#include <random>
#include <vector>

#include "tests/scenarios/frame_clock.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  std::mt19937 random(1);
  void* buffer;
  void* by_key[64] = {};
  void* slots[32] = {};
  std::vector<void*> batch;
  std::vector<void*> queue;
  scenario::FrameClock clock;
  for (int frame = 0; frame < clock.kFrames; ++frame, clock.EndFrame()) {
    // A slow start, one late burst, and three parts that are loaded when first used.
    if (frame < 1000) OK(cudaMalloc(&buffer, 256));                   // EXPECT count=1000 growing=false
    if (frame >= 1800 && frame < 1850) OK(cudaMalloc(&buffer, 256));  // EXPECT count=50 growing=false
    for (int part = 0; part < 10 && frame % 700 == 500; ++part)
      OK(cudaMalloc(&buffer, 1 << 20));  // EXPECT count=30 growing=false

    void*& entry = by_key[random() % 64];
    if (entry == nullptr) OK(cudaMalloc(&entry, 4096));  // EXPECT count=64 growing=false

    void*& victim = slots[random() % 32];
    OK(cudaFree(victim));
    OK(cudaMalloc(&victim, 1 + random() % 65536));  // EXPECT count=32 growing=false

    // The last cycle of the sawtooth is almost complete.
    if (batch.size() == 700) {
      for (void* item : batch) OK(cudaFree(item));
      batch.clear();
    }
    OK(cudaMalloc(&batch.emplace_back(), 256));  // EXPECT count=600 growing=false

    if (queue.size() < 2 || (queue.size() < 16 && random() % 2 == 0)) {
      OK(cudaMalloc(&queue.emplace_back(), 4096));  // EXPECT count>=1 growing=false
    } else {
      OK(cudaFree(queue.back()));
      queue.pop_back();
    }
  }
  std::raise(SIGKILL);
}
