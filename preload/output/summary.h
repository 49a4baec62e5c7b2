// The summary at exit.
#pragma once

#include "preload/ledger/ledger.h"

namespace cudaledger::preload {

// Has the analyzer beside the preload print it, or else prints a plain one. If `interrupted`, the calling
// thread may hold one of the ledger's locks.
void PrintSummary(Ledger& ledger, bool interrupted);

// For a forked worker, _exit is the ordinary way to end. Prints nothing for other processes.
void PrintSummaryOfWorker(Ledger& ledger);

// Needs nothing but the preload. `path` is empty if the ledger has no file.
void PrintPlainSummary(Ledger& ledger, const char* path, bool interrupted);

}  // namespace cudaledger::preload
