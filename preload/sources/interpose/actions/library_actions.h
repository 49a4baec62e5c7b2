// What the hooks of the libraries' calls do.
#pragma once

#include "preload/sources/interpose/binding/hook.h"

namespace cudaledger::preload {

// The arguments of any hooked call, where the processor's convention has put them.
struct Arguments {
  uintptr_t operator[](size_t index) const {
    return index < std::size(registers) ? registers[index] : stack[index - std::size(registers)];
  }
  // Calls `function` with them, and returns its whole result register.
  uintptr_t PassTo(void* function) const;

  const LibraryCall& row;
  uintptr_t registers[LibraryCall::kRegisterWords];
  const uintptr_t* stack;
  double floats[4];
};

// Makes the real call and records it.
uintptr_t RunLibraryCall(const HookedCall& call, const Arguments& arguments);

}  // namespace cudaledger::preload
