// Has libunwind work out one frame from its unwind data.
#pragma once

#include <cstdint>

#include "preload/elf/loaded_object.h"
#include "preload/unwind/processor.h"
#include "preload/unwind/stack_reader.h"

namespace cudaledger::preload {

struct Registers {
  uintptr_t pc;  // Inside the calling instruction, or at the one that a signal interrupted.
  uintptr_t sp;
  // Where each register's value is stored, or 0. It is read only when a frame depends on it, so that
  // the program's ordinary data does not make equal stacks look different.
  uintptr_t saved_at[processor::kRegisters];
  bool sp_is_exact = true;  // Else it is only a lower bound.
};

struct Step {
  enum Outcome : uint8_t { kCaller, kOutermost, kNoUnwindData, kFailed };
  Outcome outcome;
  int base;  // The register other than sp that the frame was found through, or -1.
  uintptr_t return_address;
  uintptr_t sp;
  uintptr_t saved_at[processor::kRegisters];
  uint32_t moved;  // One bit for each register that this frame saved.
};

// Call once, with no lock held. Without libunwind, Step is not available.
bool LoadLibunwind();
bool LibunwindIsLoaded();

// libunwind's cursor, which takes 32 KiB on aarch64: too much for a small stack.
struct CursorSpace {
  alignas(16) unsigned char bytes[33 * 1024];
};

Step StepWithLibunwind(const Registers& registers, const LoadedObject& object, StackReader& reader,
                       CursorSpace& space);

}  // namespace cudaledger::preload
