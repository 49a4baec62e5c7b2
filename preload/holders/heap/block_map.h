// Every live heap block, with its size and its origin.
#pragma once

#include <atomic>
#include <cstdint>

#include "preload/base/private_memory.h"

namespace cudaledger::preload::holders {

struct HeapBlock {
  explicit operator bool() const { return size != 0; }

  uintptr_t start = 0;
  uint64_t size = 0;  // Rounded up to whole words.
  uint32_t origin = 0;
};

// A shadow of the heap, with one entry for each word. A block is added or removed by one store to the entry
// of its first word, so this needs no lock, and is whole wherever a thread is stopped.
class BlockMap {
 public:
  static constexpr int kAddressBits = 48;
  static constexpr uint32_t kMaxOrigin = (1 << 24) - 1;

  // False if memory ran out.
  bool Start() {
    regions_ = static_cast<std::atomic<Region*>*>(MapPrivate(kRegions * sizeof *regions_, MAP_NORESERVE));
    return regions_ != nullptr;
  }
  bool Add(uintptr_t start, uint64_t size, uint32_t origin) {
    Region* region = RegionAt(start);
    if (region == nullptr && (region = AddRegion(start)) == nullptr) [[unlikely]]
      return false;
    const size_t index = IndexOf(start);
    const uint64_t words = size == 0 ? 1 : (size + kWord - 1) / kWord;
    uint32_t* entry = &region->entries[index];
    if (words >= kLarge) {
      entry[1] = static_cast<uint32_t>(words << 8);
      entry[2] = static_cast<uint32_t>(words >> 24 << 8);
    }
    if (__atomic_load_n(&region->used[index / kWordsPerPart], __ATOMIC_RELAXED) == 0)
      __atomic_store_n(&region->used[index / kWordsPerPart], 1, __ATOMIC_RELAXED);
    __atomic_store_n(entry, origin << 8 | static_cast<uint32_t>(words < kLarge ? words : kLarge),
                     __ATOMIC_RELEASE);
    return true;
  }
  HeapBlock Remove(uintptr_t start) {
    const HeapBlock block = At(start);
    if (block) __atomic_store_n(&RegionAt(start)->entries[IndexOf(start)], 0, __ATOMIC_RELAXED);
    return block;
  }
  // The block that starts just there.
  HeapBlock At(uintptr_t start) const {
    const Region* region = RegionAt(start);
    return region == nullptr || start % kWord != 0 ? HeapBlock() : region->Read(IndexOf(start));
  }

  // The rest are for a copy of the process in which the heap no longer changes.

  // The block that an address lies in, unless it is a large one that begins far before it.
  HeapBlock Near(uintptr_t address) const;
  static bool IsLarge(const HeapBlock& block) { return block.size >= kLarge * kWord; }
  void Prefetch(uintptr_t address) const {
    if (const Region* region = RegionAt(address)) {
      __builtin_prefetch(&region->entries[IndexOf(address)]);
      __builtin_prefetch(&region->marks[IndexOf(address) / 8]);
    }
  }
  // Returns whether the block was marked before.
  bool Mark(uintptr_t start) const {
    uint8_t& marks = RegionAt(start)->marks[IndexOf(start) / 8];
    const auto bit = static_cast<uint8_t>(1 << IndexOf(start) % 8);
    return (std::exchange(marks, marks | bit) & bit) != 0;
  }
  bool IsMarked(uintptr_t start) const {
    return (RegionAt(start)->marks[IndexOf(start) / 8] >> IndexOf(start) % 8 & 1) != 0;
  }
  void ForEach(auto visit) const {
    for (const Region* region = newest_; region != nullptr; region = region->older) {
      for (size_t part = 0; part < std::size(region->used); ++part) {
        if (region->used[part] == 0) continue;
#pragma GCC unroll 8
        for (size_t word = 0; word < kWordsPerPart; ++word) {
          if (const size_t index = part * kWordsPerPart + word; region->Begins(index)) [[unlikely]]
            visit(region->Read(index));
        }
      }
    }
  }

 private:
  static constexpr uintptr_t kWord = sizeof(uintptr_t);
  static constexpr int kRegionBits = 26;
  static constexpr size_t kRegions = size_t{1} << (kAddressBits - kRegionBits);
  static constexpr size_t kWordsPerRegion = (size_t{1} << kRegionBits) / kWord;
  static constexpr size_t kWordsPerPart = 512;
  static constexpr uint32_t kLarge = 0xFF;

  struct Region {
    bool Begins(size_t index) const { return (entries[index] & kLarge) != 0; }
    HeapBlock Read(size_t index) const {
      const uint32_t entry = __atomic_load_n(&entries[index], __ATOMIC_RELAXED);
      uint64_t words = entry & kLarge;
      if (words == kLarge) words = entries[index + 1] >> 8 | uint64_t{entries[index + 2]} >> 8 << 24;
      return {start + index * kWord, words * kWord, entry >> 8};
    }

    // The low byte is the block's size in words, or 0 if none begins here, and the rest its origin. For
    // kLarge, the upper parts of the next two entries have the size.
    uint32_t entries[kWordsPerRegion + 2];
    uintptr_t start;
    const Region* older;
    // So that pages of `entries` need not be touched to be read.
    uint8_t used[kWordsPerRegion / kWordsPerPart];
    uint8_t marks[kWordsPerRegion / 8];
  };

  static size_t IndexOf(uintptr_t address) { return address / kWord % kWordsPerRegion; }
  // The upper bits of an address may be a tag.
  Region* RegionAt(uintptr_t address) const {
    return regions_[(address >> kRegionBits) % kRegions].load(std::memory_order_acquire);
  }
  Region* AddRegion(uintptr_t address);

  std::atomic<Region*>* regions_ = nullptr;
  std::atomic<const Region*> newest_{nullptr};
};

}  // namespace cudaledger::preload::holders
