// One process's ledger: the file and its tables.
#pragma once

#include <algorithm>
#include <ctime>

#include "preload/ledger/checkpoints.h"
#include "preload/ledger/contexts.h"
#include "preload/ledger/errors.h"
#include "preload/ledger/graph_state.h"
#include "preload/ledger/handles.h"
#include "preload/ledger/holdings.h"
#include "preload/ledger/pools.h"
#include "preload/ledger/references.h"

namespace cudaledger::preload {

// Made with NewPrivate, and never destroyed: calls arrive until the process's last instruction.
// Locks are taken in the reverse order of the members: a table may call those above it.
struct Ledger : LedgerClock {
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
  Lifetimes lifetimes{file, sites, *this};
  Handles handles{file, sites, stacks, peak, labels, lifetimes};
  Pools pools{file, strings, sites, handles};
  Contexts contexts{file};
  Errors errors{file, strings, sites};
  References references{file};
  Holdings holdings{file};
  GraphState graphs;
  Table<format::Thread> threads{file};

  size_t depth = 0;
  std::atomic<bool> history_begun{false};
  std::atomic<bool> has_created{false};
  alignas(64) std::atomic<uint32_t> last_id{0};
};

}  // namespace cudaledger::preload
