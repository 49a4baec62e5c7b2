// Turns a code object and an instruction into a file, a function and a line in the ledger's strings.
#pragma once

#include "preload/ledger/strings.h"
#include "preload/python/frames.h"

namespace cudaledger::preload::python {

// One for each thread.
class CodeLocationCache {
 public:
  // False if the frame holds no code object.
  bool Find(const Interpreter& interpreter, SafeMemory& memory, const LiveFrame& frame, Strings& strings,
            format::PythonLocation& place);
  void Forget() {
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

  bool Holds(const Known& known, const Layout& layout, uintptr_t code) const;
  bool Learn(const Interpreter& interpreter, SafeMemory& memory, const LiveFrame& frame, Strings& strings,
             format::PythonLocation& place);

  FlatMap<WideKey, Known> known_;
  size_t copied_ = 0;
  uint8_t* copies_ = nullptr;  // Mapped when first needed, since a program may lock all that it has mapped.
  Path text_;
};

}  // namespace cudaledger::preload::python
