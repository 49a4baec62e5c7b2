// Finds a live handle's slot by its value, and remembers recent releases. It is in private memory.
#pragma once

#include <optional>

#include "preload/base/slot_map.h"
#include "preload/ledger/sites.h"

namespace cudaledger::preload {

// `scope` tells equal values apart: the context or library of a small integer, or who took a reference.
constexpr Key HandleKey(Kind kind, uint64_t value, uint32_t scope = 0) {
  const Kind space = Info(kind).Is(kPointer) ? Kind::kDeviceMemory : kind;
  return {value, (static_cast<uint32_t>(space) + 1) | scope << 8};
}

struct PastRelease {
  format::SiteId site;
  format::StackId release;
};

// Must be made in zeroed memory. Callbacks run under a lock of the index; only then may they read a slot
// that they are shown.
class HandleIndex {
 public:
  // Where a key belongs. Keys with one word have one hash only if they have one tag, so the hash and the
  // word in a slot's record identify its key exactly.
  struct Position {
    uint64_t word;
    uint32_t hash;
    uint32_t shard;
  };
  struct Inserted {
    bool ok;
    uint32_t displaced;
  };

  HandleIndex(const Table<format::Handle>& records, const Sites& sites) : records_(records), sites_(sites) {}

  static Position Locate(const Key& key) {
    const uint64_t mixed = format::Mix(0, key.word) * format::kMultiplier;
    const bool primary = (key.tag & 0xFF) == HandleKey(Kind::kPrimaryContext, 0).tag;
    // A framework makes blocks one at a time, with much work in between. Few shards stay in the processor's
    // cache.
    const bool block = (key.tag & 0xFF) > kFirstPoolKind;
    return {key.word, static_cast<uint32_t>(mixed >> 24) + key.tag * 0x9E3779B1,
            primary ? kPrimaryShard : static_cast<uint32_t>(mixed >> (block ? 62 : 56))};
  }
  void PrefetchEntry(const Position& position) const {
    shards_[position.shard].newest.Prefetch(position.hash);
  }
  void PrefetchRecent(const Position& position) { __builtin_prefetch(&SetOf(position), 1); }

  // The usual cases of Insert and Take. In any other they leave the index as it is, and return 0.
  // `fill()` is always called: under the lock, since taking a lock waits for all earlier stores.
  template <class Filler>
  [[gnu::always_inline]] bool InsertNew(const Position& position, uint32_t slot, Filler fill) {
    Shard& shard = shards_[position.shard];
    const LockGuard locked(shard.lock);
    fill();
    return locked && shard.newest.InsertNew({position.hash, slot});
  }
  [[gnu::always_inline]] uint32_t TakeSole(const Position& position, format::StackId release) {
    Shard& shard = shards_[position.shard];
    const LockGuard locked(shard.lock);
    if (!locked) return 0;
    SlotMap::Entry* entry = shard.newest.Find(position.hash, [](uint32_t) { return true; });
    if (entry == nullptr || shard.older.size() != 0) return 0;
    const uint32_t slot = entry->slot;
    const format::Handle& record = records_[slot];
    if (record.value != position.word) return 0;
    if (release != 0) Remember(position, {record.site, release});
    shard.newest.Erase(entry);
    return slot;
  }

  // An older slot under the same key is kept as a further reference if `is_reference(older)`.
  template <class Predicate>
  Inserted Insert(const Position& position, uint32_t slot, Predicate is_reference) {
    Shard& shard = shards_[position.shard];
    const LockGuard locked(shard.lock);
    if (!locked) return {false, 0};
    SlotMap::Entry* newest = shard.newest.Insert(position.hash, Matching{*this, position});
    if (newest == nullptr) return {false, 0};
    uint32_t older = newest->slot;
    if (older != 0 && is_reference(older)) {
      if (!shard.older.Set({slot}, older)) return {false, 0};
      older = 0;
    }
    newest->slot = slot;
    return {true, older};
  }

  // Takes out the reference with the highest `score(slot)` among the newest few, and returns its slot or 0.
  template <class Score>
  uint32_t Take(const Position& position, format::StackId release, Score score) {
    Shard& shard = shards_[position.shard];
    const LockGuard locked(shard.lock);
    if (!locked) return 0;
    SlotMap::Entry* entry = shard.newest.Find(position.hash, Matching{*this, position});
    if (entry == nullptr) return 0;
    const uint32_t slot = entry->slot;
    if (shard.older.Find({slot}) != nullptr) return TakeReference(shard, &entry->slot, score);
    Remember(position, {records_[slot].site, release});
    shard.newest.Erase(entry);
    return slot;
  }

  // Shows the newest slot under a key, if there is one.
  template <class Visitor>
  void Visit(const Position& position, Visitor visit) {
    Shard& shard = shards_[position.shard];
    const LockGuard locked(shard.lock);
    if (!locked) return;
    if (const SlotMap::Entry* entry = shard.newest.Find(position.hash, Matching{*this, position}))
      visit(entry->slot);
  }

  // Shows the newest slot under every key.
  template <class Visitor>
  void VisitAll(Visitor visit) {
    for (Shard& shard : shards_) {
      const LockGuard locked(shard.lock);
      if (!locked) continue;
      shard.newest.ForEach([&](SlotMap::Entry entry) { visit(entry.slot); });
    }
  }

  // Takes out every reference of each handle that `matches(slot)`, and passes them to `taken(slot)`.
  template <class Predicate, class Visitor>
  void TakeAll(format::StackId release, Predicate matches, Visitor taken) {
    for (uint32_t number = 0; number < kShards; ++number) {
      Shard& shard = shards_[number];
      const LockGuard locked(shard.lock);
      if (!locked) continue;
      shard.newest.EraseIf([&](SlotMap::Entry entry) {
        if (!matches(entry.slot)) return false;
        Remember({WordOf(entry.slot, number), entry.hash, number}, {records_[entry.slot].site, release});
        for (uint32_t slot = entry.slot; slot != 0;) {
          const uint32_t* link = shard.older.Find({slot});
          const uint32_t older = link == nullptr ? 0 : *link;
          shard.older.Erase({slot});
          taken(slot);
          slot = older;
        }
        return true;
      });
    }
  }

  std::optional<PastRelease> FindRecentRelease(const Position& position) {
    const LockGuard locked(shards_[position.shard].lock);
    if (!locked) return std::nullopt;
    for (const RecentRelease& recent : SetOf(position)) {
      if (recent.name == NameOf(position) && recent.release.site != 0) return recent.release;
    }
    return std::nullopt;
  }

 private:
  static constexpr int kReferencesCompared = 32;
  // A primary context's word is its device, not its value.
  static constexpr uint32_t kPrimaryShard = 256;
  static constexpr uint32_t kShards = kPrimaryShard + 1;
  static constexpr size_t kSets = 64;
  static constexpr size_t kWays = 4;

  // Processors fetch lines in pairs.
  struct alignas(128) Shard {
    Lock lock;
    SlotMap newest;
    FlatMap<Key, uint32_t> older;  // By slot: the next older reference to the same handle.
  };

  struct RecentRelease {
    uint64_t name;
    PastRelease release;
  };
  using Set = RecentRelease[kWays];

  struct Matching {
    bool operator()(uint32_t slot) const { return index.WordOf(slot, position.shard) == position.word; }
    const HandleIndex& index;
    const Position& position;
  };

  uint64_t WordOf(uint32_t slot, uint32_t shard) const {
    const format::Handle& handle = records_[slot];
    return shard == kPrimaryShard ? static_cast<uint32_t>(sites_[handle.site].device) : handle.value;
  }

  template <class Score>
  static uint32_t TakeReference(Shard& shard, uint32_t* link, Score score) {
    uint32_t slot = *link;
    uint32_t newer = 0;
    uint32_t before = slot;
    for (int seen = 1; seen < kReferencesCompared; ++seen) {
      uint32_t* next = shard.older.Find({before});
      if (next == nullptr) break;
      if (score(*next) > score(slot)) link = next, slot = *next, newer = before;
      before = *next;
    }
    const uint32_t* rest = shard.older.Find({slot});
    if (rest != nullptr) *link = *rest;
    shard.older.Erase({rest != nullptr ? slot : newer});
    return slot;
  }

  static uint64_t NameOf(const Position& position) {
    return position.word ^ position.hash * format::kMultiplier;
  }
  Set& SetOf(const Position& position) { return recent_[position.shard][position.hash % kSets]; }

  // The newest goes first, and the oldest falls out.
  [[gnu::always_inline]] void Remember(const Position& position, PastRelease release) {
    Set& set = SetOf(position);
    if (set[0].name == NameOf(position)) [[likely]] {
      set[0].release = release;
      return;
    }
    RecentRelease moved{NameOf(position), release};
    for (RecentRelease& recent : set) {
      std::swap(recent, moved);
      if (moved.name == NameOf(position)) return;
    }
  }

  const Table<format::Handle>& records_;
  const Sites& sites_;
  Shard shards_[kShards];
  // Left uninitialised, so that making the index touches none of these pages.
  alignas(64) Set recent_[kShards][kSets];
};

}  // namespace cudaledger::preload
