// The time in a ledger's records: microseconds since it was opened.
#pragma once

#include <algorithm>
#include <atomic>

#include "preload/base/clock.h"

namespace cudaledger::preload {

struct LedgerClock {
  // The coarse clock lags by up to a few milliseconds, and is cheaper than the exact one. Always even.
  uint64_t Now() const {
    const uint64_t coarse = ClockMicroseconds(CLOCK_MONOTONIC_COARSE);
    return (std::max(coarse, floor_us.load(std::memory_order_relaxed)) - start_us) & ~uint64_t{1};
  }

  // Returns a time that is later than every Now so far, and no later than any to come.
  uint64_t Advance() {
    const uint64_t least = start_us + Now() + 2;
    // Waiting keeps the ledger's clock from running ahead. The real one may be faked, and stand still.
    uint64_t time = 0;
    for (int tries = 0; tries < 1000 && time < least; ++tries) time = ClockMicroseconds(CLOCK_MONOTONIC);
    time = std::max(time, least);
    for (uint64_t floor = floor_us; floor < time && !floor_us.compare_exchange_weak(floor, time);) {
    }
    return (time - start_us) & ~uint64_t{1};
  }

  // Exact, and in this order, so that the start plus the duration is never after the true end. Otherwise a
  // process would seem to overlap the next one, and the two would be taken for one run.
  uint64_t start_unix_us = ClockMicroseconds(CLOCK_REALTIME);
  uint64_t start_us = ClockMicroseconds(CLOCK_MONOTONIC);
  std::atomic<uint64_t> floor_us{start_us};
};

}  // namespace cudaledger::preload
