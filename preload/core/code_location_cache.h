// Turns a code object and an instruction into a file, a function and a line in the ledger's strings.
#pragma once

#include "preload/ledger/strings.h"
#include "preload/python/frames.h"

namespace cudaledger::preload::python {

// One for each thread.
class CodeLocationCache {
 public:
  // False if the frame holds no code object.
  bool Find(const Interpreter& interpreter, SafeMemory& memory, const LiveFrame& frame, uint32_t code_epoch,
            Strings& strings, format::PythonLocation& place);
  void Forget() { known_.Clear(); }

 private:
  struct Known {
    uint32_t code_epoch;
    format::PythonLocation place;
  };

  FlatMap<WideKey, Known> known_;
  Path text_;
};

}  // namespace cudaledger::preload::python
