// Checksums and counters, which let a reader tell a whole value from a torn or damaged one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace cudaledger::format {

inline constexpr uint64_t kMultiplier = 0x9E3779B97F4A7C15;
inline constexpr uint64_t kInverse = 0xF1DE83E19937733D;
static_assert(kMultiplier * kInverse == 1);

// One step of the hash that checksums, site IDs and run IDs are made of. It is part of the format.
constexpr uint64_t Mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * kMultiplier;
  return hash ^ (hash >> 32);
}

constexpr uint64_t MixText(uint64_t hash, std::string_view text) {
  for (const char c : text) hash = Mix(hash, static_cast<unsigned char>(c));
  return Mix(hash, text.size() + 0x100);
}

// The checksum of a record whose first four bytes are its checksum. `size` is a multiple of 8.
// Never 0, which marks an empty slot.
inline uint32_t ChecksumOf(const void* record, size_t size) {
  uint64_t hash = size;
#pragma GCC unroll 6
  for (size_t at = 0; at < size; at += 8) {
    uint64_t word;
    std::memcpy(&word, static_cast<const char*>(record) + at, 8);
    hash = Mix(hash, at == 0 ? word >> 32 : word);
  }
  const auto checksum = static_cast<uint32_t>(hash);
  return checksum == 0 ? 1 : checksum;
}

// A number that changes in place, so that no checksum can cover it. It is stored times kMultiplier: one
// atomic addition still updates it, and a changed byte decodes to something out of range.
struct Counter {
  static constexpr uint64_t kLimit = uint64_t{1} << 52;

  void Add(uint64_t amount) { __atomic_fetch_add(&stored, amount * kMultiplier, __ATOMIC_RELAXED); }
  void Subtract(uint64_t amount) { Add(0 - amount); }
  void AddWrapping(uint64_t amount) {
    uint64_t old = __atomic_load_n(&stored, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&stored, &old, (old * kInverse + amount) % kLimit * kMultiplier, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
  }
  // For a counter that only the calling thread writes. The second wraps around at kLimit.
  void IncrementUnshared() { __atomic_store_n(&stored, stored + kMultiplier, __ATOMIC_RELEASE); }
  void AddUnshared(uint64_t amount) { Set((Get() + amount) % kLimit); }
  void Set(uint64_t value) { __atomic_store_n(&stored, value * kMultiplier, __ATOMIC_RELEASE); }
  uint64_t Get() const { return __atomic_load_n(&stored, __ATOMIC_ACQUIRE) * kInverse; }
  bool Valid() const { return Get() < kLimit; }

  uint64_t stored;
};

}  // namespace cudaledger::format
