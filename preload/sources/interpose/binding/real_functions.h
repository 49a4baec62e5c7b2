// Finds the real function behind a wrapper.
#pragma once

#include "preload/elf/next_definition.h"
#include "preload/sources/interpose/binding/hook.h"

namespace cudaledger::preload {

// A wrapper that forwards to `function`; or `function` itself, with a gap noted, if none is left.
void* Bind(Hook& hook, void* function, format::LookupMethod lookup, bool startup);

[[gnu::always_inline]] inline HookedCall CallThrough(const Hook& hook, int binding, Caller caller) {
  const Binding& bound = hook.bindings[binding];
  const uint64_t word = bound.function_and_lookup.load(std::memory_order_acquire);
  return {{hook,
           {caller.return_address, caller.stack_pointer, caller.frame_pointer},
           bound.library.load(std::memory_order_relaxed),
           static_cast<format::LookupMethod>(word >> Binding::kLookupShift & 3),
           (word >> Binding::kStartupShift & 1) != 0},
          reinterpret_cast<void*>(word & ((uint64_t{1} << Binding::kLookupShift) - 1))};
}

}  // namespace cudaledger::preload
