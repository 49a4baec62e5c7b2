// A hash map to slots that keeps 32 bits of each key, since the slot's record has the rest.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "preload/base/private_memory.h"

namespace cudaledger::preload {

// Open addressing, between 60% and 75% full once it is large. Not thread-safe, but for Prefetch.
class SlotMap {
 public:
  struct Entry {
    uint32_t hash;
    uint32_t slot;  // 0 if the entry is empty.
  };

  void Prefetch(uint32_t hash) const {
    __builtin_prefetch(
        reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(entries()) + Home(hash) * sizeof(Entry)), 1);
  }

  // The entry with this hash for which `matches(slot)`, or null.
  template <class Predicate>
  Entry* Find(uint32_t hash, Predicate matches) const {
    if (size_ == 0) return nullptr;
    Entry& entry = Probe(hash, matches);
    return entry.slot == 0 ? nullptr : &entry;
  }

  // False, with nothing done, unless the hash is new and there is room.
  bool InsertNew(Entry fresh) {
    if (size_ == max_size_) return false;
    Entry& entry = Probe(fresh.hash, [](uint32_t) { return true; });
    if (entry.slot != 0) return false;
    entry = fresh;
    ++size_;
    return true;
  }

  // As Find, or else a new entry whose slot the caller must set. Null if memory ran out.
  template <class Predicate>
  Entry* Insert(uint32_t hash, Predicate matches) {
    if (size_ == max_size_ && !Grow()) [[unlikely]]
      return Find(hash, matches);
    Entry& entry = Probe(hash, matches);
    size_ += entry.slot == 0 ? 1 : 0;
    entry.hash = hash;
    return &entry;
  }

  // Closes the hole by moving later entries back, so that churn leaves no tombstones.
  [[gnu::always_inline]] void Erase(Entry* entry) {
    Entry* const all = entries();
    const uint32_t count = capacity();
    auto hole = static_cast<uint32_t>(entry - all);
    for (uint32_t at = After(hole, count); all[at].slot != 0; at = After(at, count)) {
      // Distances wrap at 2^32 instead of the capacity, which keeps their order.
      if (at - Home(all[at].hash) >= at - hole) {
        all[hole] = all[at];
        hole = at;
      }
    }
    all[hole].slot = 0;
    --size_;
  }

  // Calls `erase(entry)` at least once for each entry, and drops those for which it is true.
  template <class Predicate>
  void EraseIf(Predicate erase) {
    for (Entry* entry = entries(); entry != entries() + capacity() && size_ != 0; ++entry) {
      while (entry->slot != 0 && erase(*entry)) Erase(entry);
    }
  }

  template <class Visitor>
  void ForEach(Visitor visit) const {
    for (const Entry* entry = entries(); entry != entries() + capacity(); ++entry) {
      if (entry->slot != 0) visit(*entry);
    }
  }

 private:
  static constexpr uint32_t kPerPage = 4096 / sizeof(Entry);

  static uint32_t After(uint32_t at, uint32_t count) { return at + 1 == count ? 0 : at + 1; }
  Entry* entries() const { return entries_.load(std::memory_order_relaxed); }
  uint32_t capacity() const { return capacity_.load(std::memory_order_relaxed); }
  uint32_t Home(uint32_t hash) const { return static_cast<uint32_t>(uint64_t{hash} * capacity() >> 32); }

  template <class Predicate>
  [[gnu::always_inline]] Entry& Probe(uint32_t hash, Predicate matches) const {
    Entry* const all = entries();
    const uint32_t count = capacity();
    uint32_t at = Home(hash);
    while (all[at].slot != 0 && !(all[at].hash == hash && matches(all[at].slot))) at = After(at, count);
    return all[at];
  }

  [[gnu::noinline]] bool Grow() {
    const uint32_t old_count = capacity();
    const uint32_t count = old_count + std::max(kPerPage, old_count / 4 / kPerPage * kPerPage);
    auto* const larger = static_cast<Entry*>(MapPrivate(count * sizeof(Entry), MAP_POPULATE));
    if (larger == nullptr) return false;
    Entry* const old = entries();
    entries_.store(larger, std::memory_order_relaxed);
    capacity_.store(count, std::memory_order_relaxed);
    max_size_ = count / 4 * 3;
    for (const Entry* entry = old; entry != old + old_count; ++entry) {
      if (entry->slot != 0) Probe(entry->hash, [](uint32_t) { return false; }) = *entry;
    }
    if (old != nullptr) munmap(old, old_count * sizeof(Entry));
    return true;
  }

  std::atomic<Entry*> entries_{nullptr};
  std::atomic<uint32_t> capacity_{0};
  uint32_t size_ = 0;
  uint32_t max_size_ = 0;
};

}  // namespace cudaledger::preload
