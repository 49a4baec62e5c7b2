// A call stack described as data: each link names a function, which calls the next link's.
#pragma once

#include <cstddef>

namespace cudaledger::stack_test {

struct Link;
using FrameFunction = int(Link*);

struct Link {
  FrameFunction* function;
  size_t size = 0;  // For frames whose size varies.
  // Written by the function, as a truth that needs no unwinder.
  void* return_address = nullptr;
};

// Inlined at every optimisation level, and never a tail call.
#define CALL_NEXT(link)                                   \
  ({                                                      \
    (link)->return_address = __builtin_return_address(0); \
    volatile int result = (link)[1].function((link) + 1); \
    static_cast<int>(result);                             \
  })

// What each build of frames.cc exports.
inline constexpr const char* kFrameNames[] = {"Plain",  "TwoCallSites", "Large",        "BusyRegisters",
                                              "Alloca", "OverAligned",  "AlignedAlloca"};

}  // namespace cudaledger::stack_test
