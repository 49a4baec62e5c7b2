// Records how the process ends, and gives the summary if it ends through exit.
#pragma once

#include "format/layout.h"

namespace cudaledger::preload {

// Call before the program's start-up code registers the loader's own exit handler. Ours then runs
// after every destructor.
void WatchForExit();

// Safe in a signal handler and in a vforked child.
void MarkEnding(format::ExitKind ending, int code);

}  // namespace cudaledger::preload
