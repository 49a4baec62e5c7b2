// Finds a live handle's slot by its value, and remembers recent releases. It is in private memory.
#pragma once

#include <optional>

#include "cudaledger/internal/kinds.h"
#include "cudaledger/internal/records.h"
#include "preload/guest/flat_map.h"
#include "preload/guest/lock.h"

namespace cudaledger {

// `scope` tells equal values apart: the context or library of a small integer, or a reference's party.
constexpr Key HandleKey(Kind kind, uint64_t value, uint32_t scope = 0) {
  const Kind space = Info(kind).Is(kPointer) ? Kind::kDeviceMemory : kind;
  return {value, (static_cast<uint32_t>(space) + 1) | scope << 8};
}

struct PastRelease {
  Key key;
  format::SiteId site;
  format::StackId release;
};

// Must be made in zeroed memory. Callbacks run under a lock of the index; only then may they read a slot
// that they are shown.
class HandleIndex {
 public:
  struct Inserted {
    bool ok;
    uint32_t displaced;
  };

  // An older slot under the same key is kept as a further reference if `is_reference(older)`.
  template <class Predicate>
  Inserted Insert(const Key& key, uint32_t slot, Predicate is_reference) {
    Shard& shard = ShardOf(key);
    const Locked locked(shard.lock);
    uint32_t* newest = shard.newest.Insert(key);
    if (newest == nullptr) return {false, 0};
    uint32_t older = *newest;
    if (older != 0 && is_reference(older)) {
      if (!shard.older.Set({slot}, older)) return {false, 0};
      older = 0;
    }
    *newest = slot;
    return {true, older};
  }

  // Takes out the reference with the highest `score(slot)` among the newest few, and returns its slot or 0.
  template <class Score, class SiteOf>
  uint32_t Take(const Key& key, format::StackId release, Score score, SiteOf site_of) {
    Shard& shard = ShardOf(key);
    const Locked locked(shard.lock);
    uint32_t* link = shard.newest.Find(key);
    if (link == nullptr) return 0;
    uint32_t slot = *link;
    if (shard.older.Find({slot}) == nullptr) {
      shard.newest.Erase(key);
      shard.Remember({key, site_of(slot), release});
      return slot;
    }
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

  // Shows the newest slot under `key`, if there is one.
  template <class Visitor>
  bool Show(const Key& key, Visitor visit) {
    Shard& shard = ShardOf(key);
    const Locked locked(shard.lock);
    const uint32_t* slot = shard.newest.Find(key);
    if (slot != nullptr) visit(*slot);
    return slot != nullptr;
  }

  // Shows the newest slot under every key.
  template <class Visitor>
  void ShowAll(Visitor visit) {
    for (Shard& shard : shards_) {
      const Locked locked(shard.lock);
      shard.newest.ForEach(visit);
    }
  }

  // Takes out every reference of each handle that `matches(slot)`, and passes them to `taken(slot)`.
  template <class Predicate, class SiteOf, class Visitor>
  void TakeAll(format::StackId release, Predicate matches, SiteOf site_of, Visitor taken) {
    for (Shard& shard : shards_) {
      const Locked locked(shard.lock);
      shard.newest.EraseIf([&](const Key& key, uint32_t slot) {
        if (!matches(slot)) return false;
        shard.Remember({key, site_of(slot), release});
        while (slot != 0) {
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

  std::optional<PastRelease> Recall(const Key& key) {
    Shard& shard = ShardOf(key);
    const Locked locked(shard.lock);
    for (const PastRelease& past : shard.SetOf(key)) {
      if (past.key == key) return past;
    }
    return std::nullopt;
  }

 private:
  static constexpr int kReferencesCompared = 32;
  static constexpr size_t kShards = 64;
  static constexpr size_t kSets = 256;
  static constexpr size_t kWays = 4;

  struct alignas(64) Shard {
    // Raw bytes, so that making the index touches none of these pages.
    using Set = PastRelease[kWays];
    Set& SetOf(const Key& key) { return *reinterpret_cast<Set*>(past[(key.Hash() >> 40) % kSets]); }

    // The newest goes first, and the oldest falls out.
    void Remember(const PastRelease& release) {
      Set& set = SetOf(release.key);
      size_t way = 0;
      while (way + 1 < kWays && !(set[way].key == release.key)) ++way;
      for (; way > 0; --way) set[way] = set[way - 1];
      set[0] = release;
    }

    Lock lock;
    FlatMap<Key, uint32_t> newest;
    FlatMap<Key, uint32_t> older;  // By slot: the next older reference to the same handle.
    alignas(PastRelease) unsigned char past[kSets][sizeof(Set)];
  };

  Shard& ShardOf(const Key& key) { return shards_[(key.Hash() >> 56) % kShards]; }

  Shard shards_[kShards];
};

}  // namespace cudaledger
