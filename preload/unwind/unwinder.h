// Walks a stack that has not been seen before.
#pragma once

#include <cstdint>
#include <span>

#include "preload/base/flat_map.h"
#include "preload/unwind/caller.h"
#include "preload/unwind/libunwind_step.h"

namespace cudaledger::preload {

struct Trace {
  std::span<const uintptr_t> addresses;       // Innermost first, each inside a calling instruction.
  std::span<const uintptr_t> stack_pointers;  // Of each frame: where the frames that it called end.
  bool whole;                                 // It is known to reach the start of the thread.
  bool cut;                                   // There were more frames than asked for.
  // If `repeatable`, any stack with the same caller and these words has the same addresses. They are
  // in the order read, and each one's address follows from the values before it.
  std::span<const StackWord> words;
  bool repeatable;
};

// The arrays need room for one more than `depth`; the second may be null. libgcc does not say what it read,
// so these stacks are never recognised.
Trace UnwindWithLibgcc(const Caller& caller, size_t depth, uintptr_t* addresses, uintptr_t* stack_pointers);

// One for each thread.
class Unwinder {
 public:
  // The frame pointer is read from `*frame_pointer`, so that it counts as one of the words.
  Trace Unwind(const Caller& caller, const uintptr_t* frame_pointer, size_t depth);

  // Must be called after an unload.
  void Forget() { rules_.Clear(); }

 private:
  // What libunwind did at one address, so that it is asked only once. Offsets are from the caller's sp.
  struct Rule {
    Step::Outcome outcome;
    int8_t base;
    int16_t return_address;
    int32_t frame_size;
    uint32_t moved;
    int16_t saved[processor::kRegisters];
  };

  bool Advance(Registers& registers);
  bool Apply(const Rule& rule, Registers& registers);
  bool Learn(Registers& registers);
  void Remember(const Registers& registers, const Step& step, std::span<const StackWord> words);
  bool FollowFramePointer(Registers& registers);
  bool CrossSignalFrame(Registers& registers);

  FlatMap<Key, Rule> rules_;
  StackReader reader_;
  uintptr_t addresses_[kMaxFrames + 1];
  uintptr_t stack_pointers_[kMaxFrames + 1];
  bool at_outermost_ = false;
  CursorSpace cursor_;
};

}  // namespace cudaledger::preload
