// Reads the interpreter's memory so that a wrong pointer gives zeros, not a fault.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "preload/unwind/stack_reader.h"

namespace cudaledger::preload::python {

// The kernel is asked once about a page. What the thread's own frames refer to stays mapped while it is
// in a hook, so this only has to catch an interpreter whose layout is not what its version says.
class SafeMemory {
 public:
  static constexpr uintptr_t kPage = 4096;

  template <class T = uintptr_t>
  T Read(uintptr_t address) {
    if (address % sizeof(T) != 0 || !Readable(address / kPage)) return 0;
    return static_cast<T>(Peek(address & ~uintptr_t{7}) >> (address % 8 * 8));
  }

  // Whether Peek may be used on the words from `first` to `last`, which are less than a page apart.
  bool CanRead(uintptr_t first, uintptr_t last) {
    return first % sizeof first == 0 && Readable(first / kPage) &&
           (last / kPage == first / kPage || Readable(last / kPage));
  }

  // Empty unless all of it can be read.
  std::span<const uint8_t> Bytes(uintptr_t address, size_t size) {
    if (size == 0 || address + size < address) return {};
    for (uintptr_t page = address / kPage; page <= (address + size - 1) / kPage; ++page) {
      if (!Readable(page)) return {};
    }
    return {reinterpret_cast<const uint8_t*>(address), size};
  }

  void Forget() { std::ranges::fill(pages_, 0); }

 private:
  bool Readable(uintptr_t page) {
    uintptr_t& known = pages_[(page ^ page >> 10) % std::size(pages_)];
    if (known == page) [[likely]]
      return page != 0;
    if (!PageProbe().Readable(page * kPage)) return false;
    known = page;
    return true;
  }

  uintptr_t pages_[1024];  // Zeroed with the thread's state.
};

}  // namespace cudaledger::preload::python
