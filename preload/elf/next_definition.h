// Finds the function that one of the preload's exports hides.
#pragma once

#include "preload/elf/loaded_object.h"

namespace cudaledger::preload {

struct RealFunction {
  void* function;
  uint32_t library;  // Tells copies of one library apart; 24 bits.
};

uint32_t LibraryId(const LoadedObject& object);

// What the caller's reference would have bound to without the preload. `symbol` and `version` are string
// literals, and `version` may be null. The function is null if nothing provides it.
RealFunction NextDefinition(const char* symbol, const char* version, uintptr_t return_address);

// What dlsym(RTLD_DEFAULT) would have given code at `caller` without the preload. Changes dlerror.
void* LookUpInScopeOf(const void* caller, const char* name);

}  // namespace cudaledger::preload
