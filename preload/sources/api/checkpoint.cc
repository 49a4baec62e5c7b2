// A moment is a reading of the monotonic clock, so that it can be older than the ledger.
#include "preload/core/ledger_access.h"
#include "preload/sources/api/calls.h"

namespace cudaledger::preload::api {
namespace {

// The latest few names from before there was a ledger. A slot that is busy is skipped, so a fork cannot hang.
struct EarlyCheckpoint {
  std::atomic<bool> busy;
  decltype(format::Checkpoint::name) name;
};
constinit EarlyCheckpoint early[64] = {};
std::atomic<size_t> early_count{0};

template <class Use>
void WithEarlyName(size_t number, Use use) {
  EarlyCheckpoint& slot = early[number % std::size(early)];
  if (slot.busy.exchange(true)) return;
  use(slot.name);
  slot.busy = false;
}

}  // namespace

void FlushEarlyCheckpoints(Ledger& ledger) {
  const size_t end = early_count;
  for (size_t number = end - std::min(end, std::size(early)); number < end; ++number) {
    WithEarlyName(number, [&](const auto& name) {
      if (!name.view().empty()) ledger.checkpoints.Mark(name.view(), 0);
    });
  }
}

cudaledger_moment Checkpoint(const char* name) {
  const bool named = name != nullptr && *name != '\0';
  const cudaledger_moment before = MonotonicUs();
  if (const LedgerAccess access(LedgerAccess::kIfOpen); access) {
    Ledger& ledger = access.ledger();
    const uint64_t time_us = ledger.Advance();
    if (named) ledger.checkpoints.Mark(name, time_us);
    return ledger.start_us + time_us;
  }
  if (!named) return before;
  WithEarlyName(early_count++, [&](auto& text) { text.Assign(name); });
  // Another thread may have opened the ledger meanwhile.
  if (const LedgerAccess access(LedgerAccess::kIfOpen); access) FlushEarlyCheckpoints(access.ledger());
  return before;
}

}  // namespace cudaledger::preload::api
