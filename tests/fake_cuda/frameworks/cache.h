// A first-fit cache of device memory, for the frameworks' stand-ins.
#pragma once

#include <cuda.h>

#include <algorithm>
#include <cstdint>
#include <map>

namespace cudasim {

// Not thread-safe. Its functions are inlined, so that the driver's calls come from the stand-in that uses it.
class Cache {
 public:
  // 0 if the driver or the limit refuses, even after the free segments have been given back.
  [[gnu::always_inline]] uint64_t Allocate(uint64_t bytes) {
    uint64_t address = FindGap(bytes);
    if (address == 0) address = Grow(bytes);
    if (address == 0) {
      std::erase_if(segments_, [&](const auto& segment) { return Release(segment.first, segment.second); });
      address = Grow(bytes);
    }
    if (address != 0) used += blocks_[address] = bytes;
    return address;
  }

  // Returns the block's size.
  uint64_t Free(uint64_t address) {
    const uint64_t bytes = blocks_.extract(address).mapped();
    used -= bytes;
    return bytes;
  }

  uint64_t used = 0;
  uint64_t reserved = 0;
  uint64_t limit = UINT64_MAX;

 private:
  static constexpr uint64_t kSegment = 2 << 20;

  uint64_t FindGap(uint64_t bytes) const {
    for (const auto& [start, size] : segments_) {
      uint64_t at = start;
      for (auto block = blocks_.lower_bound(start);
           block != blocks_.end() && block->first < start + size && block->first - at < bytes; ++block)
        at = block->first + block->second;
      if (at + bytes <= start + size) return at;
    }
    return 0;
  }

  [[gnu::always_inline]] uint64_t Grow(uint64_t bytes) {
    CUdeviceptr start = 0;
    bytes = std::max(bytes, kSegment);
    if (reserved + bytes > limit || cuMemAlloc(&start, bytes) != CUDA_SUCCESS) return 0;
    reserved += segments_[start] = bytes;
    return start;
  }

  bool Release(uint64_t start, uint64_t bytes) {
    if (blocks_.lower_bound(start) != blocks_.lower_bound(start + bytes)) return false;
    reserved -= bytes;
    return cuMemFree(start) == CUDA_SUCCESS;
  }

  std::map<uint64_t, uint64_t> segments_;
  std::map<uint64_t, uint64_t> blocks_;
};

}  // namespace cudasim
