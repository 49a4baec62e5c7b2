// What the hooks do around the allocator's calls.
#pragma once

#include "preload/base/scoped_guards.h"
#include "preload/heap_sampler/address_filter.h"
#include "preload/heap_sampler/countdown.h"
#include "preload/heap_sampler/sink.h"

namespace cudaledger::preload::heap {

inline CUDALEDGER_THREAD_LOCAL Countdown countdown{};
inline constinit AddressFilter filter{};

// For an allocation that the countdown did not skip. `block` may be null.
void Consider(const Caller& caller, Function function, void* block, uint64_t size);
void Keep(const Caller& caller, Function function, void* block, Sample sample);
Sample ForgetSample(void* block);

// Before a block is released, since another thread may get its address at once.
[[gnu::always_inline]] inline Sample Forget(void* block) {
  return filter.MayHave(reinterpret_cast<uintptr_t>(block)) ? ForgetSample(block) : Sample{};
}

// An allocator may build one call on another hooked one. That has then moved the countdown, and counted it.
#define CUDALEDGER_COUNTED(function, size, call)                                                 \
  ({                                                                                             \
    const uint64_t until_before = ::cudaledger::preload::heap::countdown.until;                  \
    void* const counted_block = call;                                                            \
    if (::cudaledger::preload::heap::countdown.until == until_before &&                          \
        !::cudaledger::preload::heap::countdown.Skips(size))                                     \
      ::cudaledger::preload::heap::Consider(CUDALEDGER_CALLER(), function, counted_block, size); \
    counted_block;                                                                               \
  })

}  // namespace cudaledger::preload::heap
