// A call stack described as data: an array of FrameSpec, whose functions each call the next one.
#pragma once

#include <cstddef>

namespace cudaledger::preload::unwind_test {

struct FrameSpec;
using FrameFunction = int(FrameSpec*);

struct FrameSpec {
  FrameFunction* function;
  size_t size = 0;  // For frames whose size varies.
  // Written by the function itself, so that unwinders can be checked against it.
  void* return_address = nullptr;
};

// Inlined at every optimisation level, and never a tail call.
#define CALL_NEXT(frame)                                    \
  ({                                                        \
    (frame)->return_address = __builtin_return_address(0);  \
    volatile int result = (frame)[1].function((frame) + 1); \
    static_cast<int>(result);                               \
  })

// What each build of frames.cc exports.
inline constexpr const char* kFrameNames[] = {"Plain",  "TwoCallSites", "Large",        "BusyRegisters",
                                              "Alloca", "OverAligned",  "AlignedAlloca"};

}  // namespace cudaledger::preload::unwind_test
