// Starts the preload in a process, and records how the process ends.
#pragma once

#include "format/layout.h"

namespace cudaledger::preload {

// Runs once, from the preload's constructor or from an earlier library's CUDA call.
void StartProcess();

// Call before the program's start-up code registers the loader's own exit handler. Ours then runs
// after every destructor.
void WatchForExit();

// Safe in a signal handler and in a vforked child.
void MarkEnding(format::ExitKind ending, int code);

}  // namespace cudaledger::preload
