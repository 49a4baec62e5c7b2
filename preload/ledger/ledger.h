// One process's ledger: the file and its tables.
#pragma once

#include <algorithm>
#include <ctime>

#include "preload/ledger/checkpoints.h"
#include "preload/ledger/contexts.h"
#include "preload/ledger/errors.h"
#include "preload/ledger/graph_state.h"
#include "preload/ledger/handles.h"
#include "preload/ledger/references.h"

namespace cudaledger::preload {

// Made with NewPrivate, and never destroyed: calls arrive until the process's last instruction.
// Locks are taken in the reverse order of the members: a table may call those above it.
struct Ledger {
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

  // For Handle::object. Never 0.
  format::ObjectId NewId() {
    const uint32_t id = ++last_id;
    return format::ObjectId{id != 0 ? id : ++last_id};
  }

  LedgerFile file;
  Strings strings{file};
  Modules modules{file, strings};
  Stacks stacks{file, modules};
  Sites sites{file, strings};
  HistoryStore history{file};
  PeakTracker peak{sites, history};
  Labels labels{file};
  Checkpoints checkpoints{file};
  Handles handles{file, sites, stacks, peak, labels};
  Contexts contexts{file};
  Errors errors{file, strings, sites};
  References references{file};
  GraphState graphs;
  Table<format::Thread> threads{file};

  // Exact, and in this order, so that the start plus the duration is never after the true end. Otherwise a
  // process would seem to overlap the next one, and the two would be taken for one run.
  uint64_t start_unix_us = ClockMicroseconds(CLOCK_REALTIME);
  uint64_t start_us = ClockMicroseconds(CLOCK_MONOTONIC);
  std::atomic<uint64_t> floor_us{start_us};
  size_t depth = 0;
  std::atomic<bool> history_begun{false};
  std::atomic<bool> has_created{false};
  alignas(64) std::atomic<uint32_t> last_id{0};
};

}  // namespace cudaledger::preload
