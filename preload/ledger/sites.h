// The ledger's sites: one for each call, stack, device and owner.
#pragma once

#include "catalog/kinds.h"
#include "format/annotations.h"
#include "preload/ledger/strings.h"
#include "preload/ledger/thread_counters.h"

namespace cudaledger::preload {

struct SiteSpec {
  format::StackId stack;
  Kind kind;
  const char* api;  // A string literal.
  int device;
  format::LookupMethod lookup;
  uint8_t flags = 0;
  uint32_t detail = 0;  // As in format::Site.

  WideKey key() const {
    return {uint64_t{stack} << 32 | detail, reinterpret_cast<uintptr_t>(api),
            1U | unsigned{flags} << 1 | static_cast<unsigned>(lookup) << 4 |
                static_cast<unsigned>(kind) << 8 | static_cast<unsigned>(device) << 16};
  }
};

class Sites {
 public:
  Sites(LedgerFile& file, Strings& strings)
      : file_(file),
        strings_(strings),
        table_(file),
        thread_counters_(file),
        reclaims_(file, LedgerFile::kOptional) {}

  // 0 if there is no room.
  format::SiteId Intern(const SiteSpec& spec);

  format::Site& operator[](format::SiteId site) const { return table_[site]; }
  Kind KindOf(format::SiteId site) const { return *kinds_.Find(site); }

  // Returns whether the handle was counted in a ThreadCounters record, which CountEnded must be told.
  bool CountCreated(OwnCounters& own, format::SiteId site, uint64_t bytes) {
    format::ThreadCounters* record = own.Find(site);
    if (record == nullptr) return CountOnSite(own, site, bytes);
    record->counters.CountCreated(bytes);
    return true;
  }
  void CountEnded(OwnCounters& own, format::SiteId site, uint64_t bytes, bool per_thread) {
    if (per_thread) return thread_counters_.CountEnded(own, site, bytes);
    table_[site].counters.ended.Add(1);
    if (bytes != 0) table_[site].counters.live_bytes.Subtract(bytes);
  }
  void CountReclaimed(format::SiteId site, uint64_t bytes, uint64_t created_us);

  // Whether any handle that was reclaimed was made at or after a time.
  bool ReclaimedSince(uint64_t time_us) const { return after_newest_reclaimed_us_ > time_us; }

  // The site's own counters are only part of these. None takes a lock.
  uint64_t CreatedCount(format::SiteId site) const;
  uint64_t LiveCount(format::SiteId site) const;
  uint64_t LiveBytes(format::SiteId site) const;

  // One more than the highest site that is fully written.
  format::SiteId end() const { return format::SiteId{end_.load(std::memory_order_acquire)}; }

 private:
  bool CountOnSite(OwnCounters& own, format::SiteId site, uint64_t bytes);

  LedgerFile& file_;
  Strings& strings_;
  Table<format::Site, format::SiteId> table_;
  ThreadCounterTable thread_counters_;
  Table<format::ReclaimTime> reclaims_;
  Lock lock_;
  FlatMap<Key, uint32_t> reclaim_of_site_;
  FlatMap<WideKey, format::SiteId> by_key_;
  SparseArray<Kind> kinds_;
  std::atomic<uint32_t> end_{1};
  std::atomic<uint64_t> after_newest_reclaimed_us_{0};
};

}  // namespace cudaledger::preload
