// The function that a hook stands in front of. It is found without dlsym, which may itself allocate.
#pragma once

#include <algorithm>

#include "preload/elf/dynamic_section.h"

namespace cudaledger::preload::heap {

template <size_t kSize>
struct SymbolName {
  constexpr SymbolName(const char (&name)[kSize]) {
    std::copy_n(name, kSize, text);
  }  // NOLINT(google-explicit-constructor)
  char text[kSize] = {};
};

template <SymbolName kName, class Signature>
class Next;

// The pointer begins at a function that replaces it, so that a call needs no test.
template <SymbolName kName, class Result, class... Arguments>
class Next<kName, Result(Arguments...)> {
 public:
  [[gnu::always_inline]] static Result Call(Arguments... arguments) {
    return __atomic_load_n(&function_, __ATOMIC_RELAXED)(arguments...);
  }

 private:
  static Result Resolve(Arguments... arguments) {
    auto* found = reinterpret_cast<Result (*)(Arguments...)>(FindNextFunction(kName.text));
    __atomic_store_n(&function_, found, __ATOMIC_RELAXED);
    return found(arguments...);
  }

  using Pointer = Result (*)(Arguments...);
  static constinit inline Pointer function_ = Resolve;
};

}  // namespace cudaledger::preload::heap
