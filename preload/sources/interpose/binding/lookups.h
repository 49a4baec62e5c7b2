// The lookup methods other than an exported symbol: dlsym, and the driver's own resolver.
#pragma once

#include "preload/sources/interpose/binding/hook.h"

namespace cudaledger::preload {

// What to hand out in place of the resolver's `answer`.
void* WrapResolved(const Call& call, const char* name, void* answer, uint64_t flags);

// The action for cuGetProcAddress. The real one goes first, and we forward to exactly what it chose.
struct ResolvesFunction {
  static auto Run(const Call& call, auto real, const char* name, void** answer, int version, auto flags,
                  auto... status) {
    const auto result = real(name, answer, version, flags, status...);
    const bool found = result == 0 && answer != nullptr && *answer != nullptr;
    void* wrapped = name == nullptr ? nullptr : WrapResolved(call, name, found ? *answer : nullptr, flags);
    if (found && wrapped != nullptr) *answer = wrapped;
    return result;
  }
};

}  // namespace cudaledger::preload
