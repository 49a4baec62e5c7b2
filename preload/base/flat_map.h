// An open-addressing hash map in private memory.
#pragma once

#include <bit>
#include <cstdint>

#include "format/checksum.h"
#include "preload/base/private_memory.h"

namespace cudaledger::preload {

// Packed, so that with a four-byte value an entry takes 16 bytes. `tag` is never 0.
struct __attribute__((packed, aligned(4))) Key {
  uint64_t word;
  uint32_t tag = 1;

  bool operator==(const Key& other) const { return word == other.word && tag == other.tag; }
  uint64_t Hash() const { return (word + (uint64_t{tag} << 32 | tag)) * format::kMultiplier; }
};

struct __attribute__((packed, aligned(4))) WideKey {
  uint64_t word;
  uint64_t more;
  uint32_t tag = 1;

  bool operator==(const WideKey& other) const {
    return word == other.word && more == other.more && tag == other.tag;
  }
  uint64_t Hash() const {
    return word * format::kMultiplier + (more + (uint64_t{tag} << 20)) * 0xC2B2AE3D27D4EB4F;
  }
};

// Not thread-safe. Pointers to values last until the next Insert or Erase.
template <class K, class V>
class FlatMap {
 public:
  V* Find(const K& key) const {
    if (size_ == 0) return nullptr;
    Entry& entry = Probe(key);
    return entry.key.tag == 0 ? nullptr : &entry.value;
  }

  // The key's value, zeroed if it is new; null if memory ran out.
  V* Insert(const K& key) {
    if (4 * (size_ + 1) > 3 * capacity_ && !Grow()) return Find(key);
    Entry& entry = Probe(key);
    if (entry.key.tag == 0) {
      entry = {key, V{}};
      ++size_;
    }
    return &entry.value;
  }

  bool Set(const K& key, const V& value) {
    V* place = Insert(key);
    if (place != nullptr) *place = value;
    return place != nullptr;
  }

  void Erase(const K& key) {
    if (size_ == 0) return;
    Entry& entry = Probe(key);
    if (entry.key.tag != 0) EraseAt(static_cast<size_t>(&entry - entries_));
  }

  template <class Visitor>
  void ForEach(Visitor visit) const {
    for (size_t at = 0; at < capacity_; ++at) {
      if (entries_[at].key.tag != 0) visit(entries_[at].key, entries_[at].value);
    }
  }

  void Clear() {
    if (entries_ != nullptr) munmap(entries_, capacity_ * sizeof(Entry));
    *this = {};
  }

  size_t size() const { return size_; }

 private:
  struct Entry {
    K key;
    V value;
  };

  // Only the high bits of a hash depend on all of the key.
  size_t Home(const K& key) const { return key.Hash() >> shift_; }

  Entry& Probe(const K& key) const {
    size_t at = Home(key);
    while (entries_[at].key.tag != 0 && !(entries_[at].key == key)) at = (at + 1) & (capacity_ - 1);
    return entries_[at];
  }

  // Closes the hole by moving later entries back, so that churn leaves no tombstones.
  void EraseAt(size_t hole) {
    const size_t mask = capacity_ - 1;
    for (size_t at = (hole + 1) & mask; entries_[at].key.tag != 0; at = (at + 1) & mask) {
      if (((at - Home(entries_[at].key)) & mask) >= ((at - hole) & mask)) {
        entries_[hole] = entries_[at];
        hole = at;
      }
    }
    entries_[hole].key.tag = 0;
    --size_;
  }

  [[gnu::noinline]] bool Grow() {
    FlatMap larger;
    larger.capacity_ = capacity_ == 0 ? 128 : 2 * capacity_;
    larger.shift_ = std::countl_zero(larger.capacity_) + 1;
    larger.entries_ = static_cast<Entry*>(MapPrivate(larger.capacity_ * sizeof(Entry), MAP_POPULATE));
    if (larger.entries_ == nullptr) return false;
    larger.size_ = size_;
    ForEach([&](const K& key, const V& value) { larger.Probe(key) = {key, value}; });
    FlatMap smaller = *this;
    *this = larger;
    smaller.Clear();
    return true;
  }

  Entry* entries_ = nullptr;
  size_t capacity_ = 0;
  size_t size_ = 0;
  int shift_ = 0;
};

}  // namespace cudaledger::preload
