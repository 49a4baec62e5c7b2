// Finds the function that one of the preload's exports hides.
#pragma once

#include <utility>

#include "preload/elf/object_list.h"

namespace cudaledger::preload {

struct RealFunction {
  void* function;
  uint32_t library;  // Tells copies of one library apart; 24 bits.
};

uint32_t LibraryId(const LoadedObject& object);

// What the caller's reference would have bound to without the preload. `symbol` and `version` are string
// literals, and `version` may be null. The function is null if nothing provides it.
RealFunction NextDefinition(const char* symbol, const char* version, uintptr_t return_address);

// NextDefinition for a hook that is called very often, from few places. Each thread needs its own.
class RecentDefinitions {
 public:
  void* Find(const char* symbol, uintptr_t return_address) {
    // Addresses leave their upper bits free.
    const uintptr_t question = return_address ^ UnloadEpoch::Get() << 48;
    for (const Entry& entry : entries_) {
      if (entry.question == question) return entry.function;
    }
    void* function = NextDefinition(symbol, nullptr, return_address).function;
    entries_[1] = std::exchange(entries_[0], {question, function});
    return function;
  }

 private:
  struct Entry {
    uintptr_t question;
    void* function;
  };
  Entry entries_[2] = {};
};

// What dlsym(RTLD_DEFAULT) would have given code at `caller` without the preload. Changes dlerror.
void* LookUpInScopeOf(const void* caller, const char* name);

}  // namespace cudaledger::preload
