// Counts a busy site's handles in records that one thread each writes, so that counting needs no lock.
#pragma once

#include "preload/base/sparse_array.h"
#include "preload/storage/table.h"

namespace cudaledger::preload {

// A thread's own thread counters. They pass on with its state, and so are never freed.
struct OwnCounters {
  format::ThreadCounters* Find(format::SiteId site) const {
    format::ThreadCounters* const* record = by_site.Find(site);
    return record == nullptr ? nullptr : *record;
  }

  // Empty slots, taken in runs so that threads seldom share a cache line.
  uint32_t next = 0;
  uint32_t end = 0;
  SparseArray<format::ThreadCounters*> by_site;
};

// Must be made in zeroed memory.
class ThreadCounterTable {
 public:
  explicit ThreadCounterTable(LedgerFile& file) : table_(file, LedgerFile::kOptional) {}

  // Null if there is no room.
  format::ThreadCounters* Open(OwnCounters& own, format::SiteId site);

  // For a handle that was counted in some counter record of its site.
  void CountEnded(OwnCounters& own, format::SiteId site, uint64_t bytes) {
    if (format::ThreadCounters* record = own.Find(site)) [[likely]] {
      record->counters.CountEnded(bytes);
    } else {
      CountFirstGone(own, site, bytes);
    }
  }

  // One counter over all of a site's thread counters. Takes no lock.
  uint64_t Sum(format::SiteId site, format::Counter format::ThreadCounters::Counters::*counter) const;

 private:
  format::ThreadCounters* Add(OwnCounters& own, format::SiteId site);
  void CountFirstGone(OwnCounters& own, format::SiteId site, uint64_t bytes);

  struct Chain {
    std::atomic<uint32_t> newest;
    // For threads that cannot get their own. Its counters are changed atomically.
    format::ThreadCounters* common;
  };

  Table<format::ThreadCounters> table_;
  Lock lock_;
  SparseArray<Chain> by_site_;
  SparseArray<uint32_t> older_;  // By counter record: the next of the same site.
};

}  // namespace cudaledger::preload
