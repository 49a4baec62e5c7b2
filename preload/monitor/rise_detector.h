// Tells cheaply whether any site may be growing. Only the analyzer can tell that one is.
#pragma once

#include <bit>

#include "format/history.h"
#include "preload/base/sparse_array.h"

namespace cudaledger::preload {

// Must be made in zeroed memory. A sample is Site for every site, then End.
class RiseDetector {
 public:
  void Site(format::SiteId site, uint64_t count, uint64_t bytes, uint64_t now_us) {
    Highest* highest = count == 0 ? nullptr : sites_.Make(site);
    if (highest == nullptr) return;
    if (count > highest->count || bytes > highest->bytes) {
      const auto moment = static_cast<uint32_t>(now_us / format::kMomentUs + 1);
      *highest = {std::max(count, highest->count), std::max(bytes, highest->bytes), moment,
                  highest->rises + (moment != highest->moment ? 1 : 0)};
    }
    if (2 * count < highest->count && 2 * bytes <= highest->bytes) return;
    any_rose_ |= highest->rises >= kMinRises;
    moments_ |= uint64_t{1} << (format::Mix(0, highest->moment) >> 58);
  }
  void End() {
    may_be_growing_ = std::exchange(any_rose_, false) || std::popcount(moments_) >= kMinMomentsOfSum;
    moments_ = 0;
  }

  // True if a site is near a level that it reached in several steps. Also if many sites reached theirs at
  // different moments, as those of one line do that is called through ever new stacks.
  bool may_be_growing() const { return may_be_growing_; }

 private:
  static constexpr uint32_t kMinRises = 3;
  static constexpr int kMinMomentsOfSum = 8;

  struct Highest {
    uint64_t count;
    uint64_t bytes;
    uint32_t moment;
    uint32_t rises;
  };

  SparseArray<Highest> sites_;
  bool any_rose_;
  uint64_t moments_;  // A bit for each, by its hash.
  std::atomic<bool> may_be_growing_;
};

}  // namespace cudaledger::preload
