// One function for each shape of frame, built as several libraries with different compiler options.
#include <alloca.h>

#include <cstdint>

#include "tests/unit/preload/unwind/link.h"

// Libraries that differ only in this have the same return addresses, in frames of different sizes.
#ifndef PADDING
#define PADDING 16
#endif

namespace cudaledger::stack_test {

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

extern "C" int Plain(Link* link) {
  char padding[PADDING];
  KEEP(padding);
  return CALL_NEXT(link);
}

extern "C" int TwoCallSites(Link* link) {
  if (link->size % 32 == 0) return CALL_NEXT(link) + 1;
  KEEP(link);
  return CALL_NEXT(link) * 3;
}

// Larger than a page, and than a 16-bit offset.
extern "C" int Large(Link* link) {
  char buffer[40'000];
  KEEP(buffer);
  return CALL_NEXT(link);
}

// Fills the callee-saved registers with data that differs in every call and must not matter.
extern "C" int BusyRegisters(Link* link) {
  static thread_local volatile uintptr_t counter = 0;
  counter = counter + 8;
  const uintptr_t a = counter, b = counter, c = counter, d = counter, e = counter, f = counter, g = counter;
  const int result = CALL_NEXT(link);
  __asm__ volatile("" : : "r"(a), "r"(b), "r"(c), "r"(d), "r"(e), "r"(f), "r"(g));
  return result;
}

extern "C" int Alloca(Link* link) {
  KEEP(alloca(link->size + 1));
  return CALL_NEXT(link);
}

extern "C" int OverAligned(Link* link) {
  alignas(128) char buffer[128];
  KEEP(buffer);
  return CALL_NEXT(link);
}

// On x86-64, GCC describes this frame with DWARF expressions.
extern "C" int AlignedAlloca(Link* link) {
  alignas(64) char buffer[64];
  KEEP(buffer);
  KEEP(alloca(link->size + 1));
  return CALL_NEXT(link);
}

}  // namespace cudaledger::stack_test
