// The state of the function that called a hook, from which its stack is unwound.
#pragma once

#include <cstdint>

#include "preload/unwind/processor.h"

namespace cudaledger::preload {

struct Caller {
  uintptr_t return_address;
  uintptr_t stack_pointer;
  uintptr_t frame_pointer;
};

// For the outermost function of a hook. Asking for the frame's address makes the compiler save the
// caller's frame pointer there.
#define CUDALEDGER_CALLER()                                                                      \
  (::cudaledger::preload::Caller{::cudaledger::preload::processor::PlainAddress(                 \
                                     reinterpret_cast<uintptr_t>(__builtin_return_address(0))),  \
                                 reinterpret_cast<uintptr_t>(CUDALEDGER_CALLER_STACK_POINTER()), \
                                 *static_cast<uintptr_t*>(__builtin_frame_address(0))})

}  // namespace cudaledger::preload
