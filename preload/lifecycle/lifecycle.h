// Starts the preload in a process, and records how the process ends.
#pragma once

#include "preload/ledger/ledger.h"

namespace cudaledger::preload {

// Runs once, from the preload's constructor or from an earlier library's CUDA call.
void StartProcess();

// Call before the program's start-up code registers the loader's own exit handler. Ours then runs
// after every destructor.
void WatchForExit();

// Gives a new ledger the contexts that were open before attaching, if any, before another thread can use it.
void AdoptPrimaryContexts(Ledger& ledger);

// Safe in a signal handler and in a vforked child.
void MarkEnding(format::ExitKind ending, int code);

}  // namespace cudaledger::preload
