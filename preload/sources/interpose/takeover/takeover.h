// Leads the calls of a running program to the hooks, as LD_PRELOAD would have.
#pragma once

#include "preload/elf/loaded_object.h"

namespace cudaledger::preload {

// Does it for every loaded object, and for each that is loaded later, and notes a gap for what it cannot
// reach. `then` is called with each loaded one, which stays loaded meanwhile.
void TakeOverCalls(void (*then)(const LoadedObject& object));

}  // namespace cudaledger::preload
