// A zeroed array whose elements never move, and take memory only where they are used.
#pragma once

#include <atomic>
#include <cstdint>

#include "preload/base/private_memory.h"

namespace cudaledger::preload {

// Must be made in zeroed memory. One thread at a time may call Make, while any call Find.
template <class T>
class SparseArray {
 public:
  // Null unless it, or one near it, has been made.
  T* Find(uint32_t index) const {
    T* chunk = __atomic_load_n(&chunks_[index / kChunkSize], __ATOMIC_ACQUIRE);
    return chunk == nullptr ? nullptr : chunk + index % kChunkSize;
  }

  // Null if memory ran out.
  T* Make(uint32_t index) {
    if (Find(index) == nullptr) {
      // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
      auto* chunk = static_cast<T*>(MapPrivate(kChunkSize * sizeof(T)));
      __atomic_store_n(&chunks_[index / kChunkSize], chunk, __ATOMIC_RELEASE);
    }
    return Find(index);
  }

  // Enough for any table of the ledger.
  static constexpr uint32_t kLimit = 1 << 29;

 private:
  static constexpr uint32_t kChunkSize = 1 << 15;

  T* chunks_[kLimit / kChunkSize];
};

}  // namespace cudaledger::preload
