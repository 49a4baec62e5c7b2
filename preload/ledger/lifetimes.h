// Records how long each site's handles lived, so that the analyzer can tell which live ones are overdue.
#pragma once

#include "preload/ledger/ledger_clock.h"
#include "preload/ledger/sites.h"

namespace cudaledger::preload {

// A final clean-up would make the longest life as long as the run, and erase the ages of what had piled up.
// So long lives go into ReleaseBatch records at first, and count only once their site has created something
// again. Must be made in zeroed memory.
class Lifetimes {
 public:
  Lifetimes(LedgerFile& file, Sites& sites, const LedgerClock& clock)
      : sites_(sites), clock_(clock), batches_(file, LedgerFile::kOptional) {}

  void CountEnded(const format::Handle& handle, uint64_t bytes) {
    const uint64_t now_us = clock_.Now();
    if (now_us > handle.time_us() + sites_[handle.site].counters.longest_life_us.Get()) [[unlikely]]
      CountLongest(handle, bytes, now_us);
  }

 private:
  struct SiteState {
    uint64_t life_when_doubled_us;
    uint32_t newest_batch;  // 0 if it has none.
  };

  void CountLongest(const format::Handle& handle, uint64_t bytes, uint64_t now_us);
  void RaiseLongest(format::SiteId site, SiteState& state, uint64_t life_us, uint64_t now_us);
  void FoldBatches(format::SiteId site, SiteState& state);
  format::ReleaseBatch* BatchFor(const format::Handle& handle, SiteState& state, uint64_t now_us);

  Sites& sites_;
  const LedgerClock& clock_;
  Lock lock_;
  Table<format::ReleaseBatch> batches_;
  FlatMap<Key, SiteState> states_;
  FlatMap<Key, uint32_t> batch_by_age_;
  FlatMap<Key, uint32_t> older_batch_;  // By slot: the next of the same site.
};

}  // namespace cudaledger::preload
