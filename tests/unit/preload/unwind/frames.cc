// One function for each shape of frame, built as several libraries with different compiler options.
#include <alloca.h>

#include <cstdint>

#include "tests/unit/preload/unwind/frame_spec.h"

// Libraries that differ only in this have the same return addresses, in frames of different sizes.
#ifndef PADDING
#define PADDING 16
#endif

namespace cudaledger::preload::unwind_test {

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

extern "C" int Plain(FrameSpec* frame) {
  char padding[PADDING];
  KEEP(padding);
  return CALL_NEXT(frame);
}

extern "C" int TwoCallSites(FrameSpec* frame) {
  if (frame->size % 32 == 0) return CALL_NEXT(frame) + 1;
  KEEP(frame);
  return CALL_NEXT(frame) * 3;
}

// Larger than a page, and than a 16-bit offset.
extern "C" int Large(FrameSpec* frame) {
  char buffer[40'000];
  KEEP(buffer);
  return CALL_NEXT(frame);
}

// Fills the callee-saved registers with data that differs in every call and must not matter.
extern "C" int BusyRegisters(FrameSpec* frame) {
  static thread_local volatile uintptr_t counter = 0;
  counter = counter + 8;
  const uintptr_t a = counter, b = counter, c = counter, d = counter, e = counter, f = counter, g = counter;
  const int result = CALL_NEXT(frame);
  __asm__ volatile("" : : "r"(a), "r"(b), "r"(c), "r"(d), "r"(e), "r"(f), "r"(g));
  return result;
}

extern "C" int Alloca(FrameSpec* frame) {
  KEEP(alloca(frame->size + 1));
  return CALL_NEXT(frame);
}

extern "C" int OverAligned(FrameSpec* frame) {
  alignas(128) char buffer[128];
  KEEP(buffer);
  return CALL_NEXT(frame);
}

// On x86-64, GCC describes this frame with DWARF expressions.
extern "C" int AlignedAlloca(FrameSpec* frame) {
  alignas(64) char buffer[64];
  KEEP(buffer);
  KEEP(alloca(frame->size + 1));
  return CALL_NEXT(frame);
}

}  // namespace cudaledger::preload::unwind_test
