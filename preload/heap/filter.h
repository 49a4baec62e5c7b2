// Tells without a lock that an address is no sample, as nearly all are.
#pragma once

#include <atomic>
#include <cstdint>
#include <initializer_list>

#include "cudaledger/internal/integrity.h"

namespace cudaledger::heap {

// Must be in zeroed memory. A counting Bloom filter, whose second look is only taken if the first says yes.
class Filter {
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
  static constexpr int kBits = 20;

  // Neighbours share a cache line, so that this is as likely to be cached as the block that is freed.
  static uintptr_t Near(uintptr_t address) { return (address >> 4) % (1 << kBits); }
  static uintptr_t Far(uintptr_t address) { return address * format::kMultiplier >> (64 - kBits); }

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
  uint8_t near_[1 << kBits];
  uint8_t far_[1 << kBits];
};

}  // namespace cudaledger::heap
