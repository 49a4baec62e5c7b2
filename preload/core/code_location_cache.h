// Turns a code object and an instruction into a file, a function and a line in the ledger's strings.
#pragma once

#include "preload/base/clock.h"
#include "preload/ledger/strings.h"
#include "preload/python/frames.h"

namespace cudaledger::preload::python {

// One for each thread.
class CodeLocationCache {
 public:
  // False if the frame holds no code object.
  bool Find(const Interpreter& interpreter, SafeMemory& memory, const LiveFrame& frame, Strings& strings,
            format::PythonLocation& place) {
    const uint16_t field = interpreter.layout->code.version;
    const Recent wanted{frame.code,
                        static_cast<uint32_t>(frame.offset),
                        field == kNo ? 0 : memory.Read<uint32_t>(frame.code + field),
                        tick_,
                        {}};
    Recent& recent = recent_[(frame.code + wanted.offset) * format::kMultiplier >> 56];
    if (recent.code != wanted.code || recent.offset != wanted.offset || recent.version != wanted.version ||
        recent.tick != tick_ || wanted.version == 0) [[unlikely]] {
      if (!FindChecked(interpreter, memory, frame, strings, place)) return false;
      recent = wanted;
      recent.place = place;
    }
    place = recent.place;
    return true;
  }
  // Before the frames of each stack.
  void Begin() { tick_ = static_cast<uint32_t>(ClockMicroseconds(CLOCK_MONOTONIC_COARSE)); }
  void Forget() {
    std::ranges::fill(recent_, Recent{});
    known_.Clear();
    copied_ = 0;
  }

 private:
  // What a place was read from: a string, or the start of a line table.
  struct Source {
    uintptr_t object;
    uintptr_t length;
    uint32_t copy;  // Where in `copies_`.
    uint32_t bytes;
    uint16_t field;  // Of the code object.
    uint16_t data;   // Where the object's bytes begin.
    uint8_t form;    // 0 for the table.
  };
  // A code object that is freed leaves its address, and those of its strings, to the next. So an entry
  // holds only while what it was read from has the same contents.
  struct Known {
    Source sources[3];
    int32_t first_line;
    format::PythonLocation place;
  };

  // A version tells code objects apart without a look at their contents. But it does so only within one life
  // of one interpreter, so it is trusted for one tick of the clock.
  struct Recent {
    uintptr_t code;
    uint32_t offset;
    uint32_t version;
    uint32_t tick;
    format::PythonLocation place;
  };

  bool FindChecked(const Interpreter& interpreter, SafeMemory& memory, const LiveFrame& frame,
                   Strings& strings, format::PythonLocation& place);
  bool Holds(const Known& known, const Layout& layout, uintptr_t code) const;
  bool Learn(const Interpreter& interpreter, SafeMemory& memory, const LiveFrame& frame, Strings& strings,
             format::PythonLocation& place);

  uint32_t tick_ = 0;
  Recent recent_[256] = {};
  FlatMap<WideKey, Known> known_;
  size_t copied_ = 0;
  uint8_t* copies_ = nullptr;  // Mapped when first needed, since a program may lock all that it has mapped.
  Path text_;
};

}  // namespace cudaledger::preload::python
