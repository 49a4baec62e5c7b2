// Finds a function's unwind data through its object's .eh_frame_hdr.
#pragma once

#include <cstdint>
#include <span>

#include "preload/elf/loaded_object.h"

namespace cudaledger::preload {

class FrameIndex {
 public:
  // Both are offsets from start().
  struct Entry {
    int32_t function;
    int32_t description;
  };

  // Has no entries unless the object has an index in the one encoding that linkers write.
  explicit FrameIndex(const LoadedObject& object);

  uintptr_t start() const { return start_; }
  std::span<const Entry> entries() const { return entries_; }

  bool FunctionStartsAt(uintptr_t address) const;

  // libunwind before 1.7 rejects the instruction that says "the return address is now signed". Returns
  // `word`, read at `address`, with any such instruction of the function around `pc` turned into a no-op.
  uintptr_t WithoutSigning(uintptr_t pc, uintptr_t address, uintptr_t word) const;

 private:
  // The last function that starts at or before `address`, or null.
  const Entry* Find(uintptr_t address) const;

  uintptr_t start_ = 0;
  std::span<const Entry> entries_;
};

}  // namespace cudaledger::preload
