// Links that reach the next one through a signal or on another stack.
#pragma once

#include "tests/unit/preload/unwind/link.h"

namespace cudaledger::stack_test {

// Call on each thread that uses the links below.
void PrepareDetours();

int ThroughSignal(Link* link);
int ThroughSignalOnAlternateStack(Link* link);
// Interrupts a function that has no frame, and whose return address may be in a register.
int ThroughFault(Link* link);
// At most one of these in a stack, since they share their memory.
int ThroughMakecontext(Link* link);

}  // namespace cudaledger::stack_test
