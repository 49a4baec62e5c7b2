// Adds parts of the shadow, and finds a block by an address inside it.
#include "preload/holders/heap/block_map.h"

#include <algorithm>

namespace cudaledger::preload::holders {

BlockMap::Region* BlockMap::AddRegion(uintptr_t address) {
  const ErrnoSaver keep;
  auto* fresh = static_cast<Region*>(MapPrivate(sizeof(Region), MAP_NORESERVE));
  if (fresh == nullptr) return nullptr;
  // A single block would otherwise take a whole huge page.
  madvise(fresh, sizeof *fresh, MADV_NOHUGEPAGE);
  const size_t number = (address >> kRegionBits) % kRegions;
  fresh->start = number << kRegionBits;
  // Listed first, so that no block is ever in a region that ForEach misses. One that loses the race stays
  // empty.
  for (fresh->older = newest_; !newest_.compare_exchange_weak(fresh->older, fresh);) {
  }
  Region* other = nullptr;
  return regions_[number].compare_exchange_strong(other, fresh) ? fresh : other;
}

HeapBlock BlockMap::Near(uintptr_t address) const {
  const uintptr_t lowest = address - std::min(address, kLarge * kWord);
  for (uintptr_t at = address / kWord * kWord; at > lowest;) {
    const Region* region = RegionAt(at);
    const uintptr_t part = at - at % (kWordsPerPart * kWord);
    if (region == nullptr || region->used[IndexOf(at) / kWordsPerPart] == 0) {
      at = part - std::min(part, kWord);
      continue;
    }
    for (; at >= part && at > lowest; at -= kWord) {
      if (!region->Begins(IndexOf(at))) continue;
      const HeapBlock block = region->Read(IndexOf(at));
      return address - at < block.size ? block : HeapBlock();
    }
  }
  return {};
}

}  // namespace cudaledger::preload::holders
