// Turns a code object and an instruction into a file, a function and a line in the ledger's strings.
#pragma once

#include "preload/ledger/strings.h"
#include "preload/python/frames.h"

namespace cudaledger::python {

// One for each thread.
class Places {
 public:
  // False if the frame holds no code object.
  bool Find(const Interpreter& interpreter, Memory& memory, const LiveFrame& frame, Strings& strings,
            format::PythonPlace& place);

 private:
  // A code object that is freed leaves its address, and those of its strings, to the next. So an entry
  // holds only while what it was made from has the same contents.
  struct Known {
    uint64_t contents;
    size_t table_bytes;
    format::PythonPlace place;
  };

  FlatMap<WideKey, Known> known_;
  Path text_;
};

}  // namespace cudaledger::python
