// Picks the bytes of a thread's allocations that are sampled.
//
// The stream of bytes is cut into intervals, and one byte of each is picked at random. That is a Poisson
// process held to its mean in every interval: as unbiased, as blind to a program's rhythm, and never noisier.
#pragma once

#include <cstdint>

#include "format/checksum.h"

namespace cudaledger::preload::heap {

// Zeroed, it has not begun.
struct Countdown {
  // Most allocations end here.
  [[gnu::always_inline]] bool Skips(uint64_t size) {
    if (size >= until) [[unlikely]]
      return false;
    until -= size;
    return true;
  }

  void Begin(uint64_t seed, uint64_t interval) {
    random = seed;
    rest = 0;
    until = Step(interval);
  }

  // The bytes that an allocation stands for, or 0. One that cannot be missed stands for just itself.
  uint64_t Weigh(uint64_t size, uint64_t interval) {
    if (size >= 2 * interval) return size;
    uint64_t weight = 0;
    for (; size >= until; weight += interval) until += Step(interval);
    until -= size;
    return weight;
  }

  uint64_t until;  // The next byte to pick, counting from 1. Once begun, it is below twice the interval.
  uint64_t rest;   // The bytes after that one in its interval.
  uint64_t random;

 private:
  uint64_t Step(uint64_t interval) {
    random += format::kMultiplier;
    const uint64_t place = format::Mix(format::Mix(format::Mix(0, random), 1), 2) % interval;
    const uint64_t step = rest + place + 1;
    rest = interval - 1 - place;
    return step;
  }
};

}  // namespace cudaledger::preload::heap
