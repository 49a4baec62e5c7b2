// The live handles: their records, their index and their sites' totals, kept in step.
#pragma once

#include <optional>

#include "preload/ledger/handle_index.h"
#include "preload/ledger/labels.h"
#include "preload/ledger/lifetimes.h"
#include "preload/ledger/peak.h"
#include "preload/ledger/sites.h"
#include "preload/ledger/stacks.h"

namespace cudaledger::preload {

// What a thread has to itself, so that most calls need no lock but the index's.
struct ThreadCache {
  static constexpr size_t kMaxSpare = 32;
  size_t spare_count = 0;
  uint32_t spare[kMaxSpare];  // Empty slots.
  OwnCounters counters;
};

class Handles {
 public:
  using Position = HandleIndex::Position;

  Handles(LedgerFile& file, Sites& sites, Stacks& stacks, PeakTracker& peak, Labels& labels,
          Lifetimes& lifetimes)
      : file_(file),
        sites_(sites),
        stacks_(stacks),
        peak_(peak),
        labels_(labels),
        lifetimes_(lifetimes),
        table_(file),
        index_(table_, sites) {}

  // These start to fetch what Add or Take will need, so that other work can hide the wait.
  Position PositionToAdd(const Key& key) const {
    const Position position = HandleIndex::Locate(key);
    index_.PrefetchEntry(position);
    return position;
  }
  Position PositionToTake(const Key& key) {
    const Position position = PositionToAdd(key);
    index_.PrefetchRecent(position);
    return position;
  }

  // Returns the slot of an older handle with the same key, now out of the index, or 0. Its time must be even.
  uint32_t Add(ThreadCache& own, const format::Handle& handle, Position position, Kind kind);
  // For what the caller finds by itself. Returns the slot, or 0 if there is no room.
  uint32_t AddUnindexed(ThreadCache& own, const format::Handle& handle);

  // A release has two steps, because the driver may give the value to another thread before it returns.
  // Take removes the handle from the index and returns its slot, or 0. Retire or PutBack must follow.
  uint32_t Take(Position position, format::StackId release, format::LookupMethod lookup);
  // Quicker, but may miss a handle that is there.
  uint32_t TakeSole(Position position, format::StackId release);
  void Retire(ThreadCache& own, uint32_t slot);
  void RetireReclaimed(ThreadCache& own, uint32_t slot);
  void PutBack(const Key& key, uint32_t slot);

  // Retires what ends with the context.
  void Reclaim(ThreadCache& own, format::ContextId context, format::StackId release);
  // Retires the handles of one kind whose values lie in a range. Slow.
  void RetireRange(ThreadCache& own, Kind kind, uint64_t start, uint64_t size);

  const format::Handle& operator[](uint32_t taken_slot) const { return table_[taken_slot]; }
  std::optional<format::Handle> Find(const Key& key);
  // The same, with a way to tell later, without a lock, that the handle is still alive.
  struct Watch {
    bool Holds() const { return __atomic_load_n(&record->checksum, __ATOMIC_RELAXED) == checksum; }
    const format::Handle* record;
    uint32_t checksum;
  };
  std::optional<format::Handle> Find(const Key& key, Watch& watch);
  // The lowest handle of a kind that shares its values with `kind` and overlaps the range. Slow.
  std::optional<format::Handle> FindOverlapping(Kind kind, uint64_t start, uint64_t size);
  std::optional<PastRelease> FindRecentRelease(const Key& key) {
    return index_.FindRecentRelease(HandleIndex::Locate(key));
  }
  // Whether any was made at or after a time. Slow.
  bool AnySince(uint64_t time_us, bool with_pools);

  // These call `visit(slot)` under a lock, so that it may read the record.
  void Visit(const Key& key, auto visit) { index_.Visit(HandleIndex::Locate(key), visit); }
  void VisitAll(auto visit) { index_.VisitAll(visit); }

 private:
  bool RefillSpareSlots(ThreadCache& own, format::SiteId site);
  void GiveBackHalf(ThreadCache& own);
  uint32_t InsertSlowly(ThreadCache& own, uint32_t slot, Position position, Kind kind);
  void NoteIndexFailure();
  void CountUnrecorded(format::SiteId site);

  LedgerFile& file_;
  Sites& sites_;
  Stacks& stacks_;
  PeakTracker& peak_;
  Labels& labels_;
  Lifetimes& lifetimes_;
  Table<format::Handle> table_;
  HandleIndex index_;
};

}  // namespace cudaledger::preload
