// Tells without a lock that an address is no sample, as nearly all are.
#pragma once

#include <atomic>
#include <cstdint>
#include <initializer_list>

#include "format/checksum.h"

namespace cudaledger::preload::heap {

// Must be in zeroed memory. A counting Bloom filter, whose second look is only taken if the first says yes.
class AddressFilter {
 public:
  [[gnu::always_inline]] bool MayHave(uintptr_t address) const {
    return __atomic_load_n(&near_[Near(address)], __ATOMIC_RELAXED) != 0;
  }
  bool LikelyHas(uintptr_t address) const {
    return MayHave(address) && __atomic_load_n(&far_[Far(address)], __ATOMIC_RELAXED) != 0;
  }

  void Add(uintptr_t address) { Change(address, 1); }
  void Remove(uintptr_t address) { Change(address, -1); }

 private:
  static constexpr int kNearShift = 7;
  static constexpr int kNearBits = 17;
  static constexpr int kFarBits = 20;

  // Every free reads this, so it is kept small, and neighbours share a cell: then it stays in the cache.
  static uintptr_t Near(uintptr_t address) { return (address >> kNearShift) % (1 << kNearBits); }
  static uintptr_t Far(uintptr_t address) { return address * format::kMultiplier >> (64 - kFarBits); }

  // A count that has overflowed stays.
  void Change(uintptr_t address, int change) {
    for (uint8_t* place : {&near_[Near(address)], &far_[Far(address)]}) {
      const std::atomic_ref<uint8_t> cell(*place);
      for (uint8_t count = cell;
           count != UINT8_MAX && !cell.compare_exchange_weak(count, static_cast<uint8_t>(count + change));) {
      }
    }
  }

  // Not std::atomic, since clang gives up on making so many at compile time.
  uint8_t near_[1 << kNearBits];
  uint8_t far_[1 << kFarBits];
};

}  // namespace cudaledger::preload::heap
