// Finds CPython among the loaded objects, by its exports alone.
#pragma once

#include <cstdint>

#include "preload/base/text.h"
#include "preload/python/layouts.h"

namespace cudaledger::preload::python {

// Valid until the next unload.
struct Interpreter {
  static Interpreter Find();

  explicit operator bool() const { return size != 0; }
  bool Contains(uintptr_t address) const { return address - start < size; }
  bool IsEvaluating(uintptr_t address) const { return address - loop_start < loop_size; }

  uintptr_t start = 0;
  uintptr_t size = 0;
  uintptr_t loop_start = 0;
  uintptr_t loop_size = 0;
  // False if it is linked into a program that has code of its own.
  bool alone = false;

  // Null if its frames cannot be read. `name` then says what it is.
  const Layout* layout = nullptr;
  Text<48> name;

  uintptr_t code_type_name = 0;
  // Neither needs the GIL, and both may be called before the interpreter starts and after it has ended.
  void* (*this_thread)() = nullptr;
  int (*is_finalising)() = nullptr;
};

// Whether the calling thread keeps all other Python threads from running.
bool HoldsInterpreterLock();

}  // namespace cudaledger::preload::python
