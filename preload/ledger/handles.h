// The live handles: their records, their index and their sites' totals, kept in step.
#pragma once

#include <optional>

#include "preload/ledger/handle_index.h"
#include "preload/ledger/peak.h"
#include "preload/ledger/sites.h"
#include "preload/ledger/stacks.h"

namespace cudaledger {

// A thread's own empty slots, so that most calls need no lock to get or give one.
struct SpareSlots {
  static constexpr size_t kMost = 32;
  size_t count = 0;
  uint32_t slots[kMost];
};

class Handles {
 public:
  Handles(LedgerFile& file, Sites& sites, Stacks& stacks, Peak& peak)
      : file_(file), sites_(sites), stacks_(stacks), peak_(peak), table_(file) {}

  // Returns the slot of an older handle with the same key, now out of the index, or 0.
  uint32_t Add(SpareSlots& spare, Kind kind, const Key& key, const format::Handle& handle);

  // A release has two steps, because the driver may give the value to another thread before it returns.
  // Take removes the handle from the index and returns its slot, or 0. Retire or PutBack must follow.
  uint32_t Take(const Key& key, format::StackId release, format::Door door);
  void Retire(SpareSlots& spare, uint32_t slot, bool reclaimed = false);
  void PutBack(const Key& key, uint32_t slot);

  // Retires what ends with the context.
  void Reclaim(SpareSlots& spare, uint32_t context, format::StackId release);
  void GiveBack(SpareSlots& spare);

  const format::Handle& operator[](uint32_t taken_slot) const { return table_[taken_slot]; }
  std::optional<format::Handle> Find(const Key& key);
  // The lowest handle of a kind that shares its values with `kind` and overlaps the range. Slow.
  std::optional<format::Handle> FindOverlapping(Kind kind, uint64_t start, uint64_t size);
  std::optional<PastRelease> Recall(const Key& key) { return index_.Recall(key); }

 private:
  LedgerFile& file_;
  Sites& sites_;
  Stacks& stacks_;
  Peak& peak_;
  Table<format::Handle> table_;
  HandleIndex index_;
};

}  // namespace cudaledger
