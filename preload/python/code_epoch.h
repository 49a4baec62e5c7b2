// Tells when the address of a code object may have come to stand for other code.
#pragma once

#include <atomic>
#include <cstdint>

#include "preload/python/interpreter.h"

namespace cudaledger::preload::python {

// What was read from a watched code object holds for as long as this number stays the same.
class CodeEpoch {
 public:
  static uint32_t Get() { return epoch_.load(std::memory_order_acquire); }

  // Makes the interpreter tell of each code object that it frees. `type` is the type of code objects.
  static void Install(const Interpreter& interpreter, uintptr_t type);
  // The code must be running on the calling thread, and so cannot be freed meanwhile.
  static void Watch(uintptr_t code);

 private:
  static void Deallocate(void* code);

  // Odd, so that it can be the tag of a key.
  static inline std::atomic<uint32_t> epoch_{1};
};

}  // namespace cudaledger::preload::python
