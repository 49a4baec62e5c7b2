// What the preload prints: one line at the first CUDA call, and the summary at exit.
#pragma once

#include "preload/ledger/ledger.h"
#include "preload/storage/ledger_file.h"

namespace cudaledger::preload {

// The ranks of a job, or the workers of a process, print one line between them on each host. Callers hold an
// Undisturbed.
void Announce(LedgerFile& file);

// Has the analyzer beside the preload print it, or else prints a plain one. If `interrupted`, the calling
// thread may hold one of the ledger's locks.
void PrintSummary(Ledger& ledger, bool interrupted);

// For a forked worker, _exit is the ordinary way to end. Prints nothing for other processes.
void PrintSummaryOfWorker(Ledger& ledger);

// Needs nothing but the preload. `path` is empty if the ledger has no file.
void PrintPlainSummary(Ledger& ledger, const char* path, bool interrupted);

}  // namespace cudaledger::preload
