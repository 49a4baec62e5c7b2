// The line at the first CUDA call, which says how to read the ledger.
#pragma once

#include "preload/storage/ledger_file.h"

namespace cudaledger::preload {

// The ranks of a job, or the workers of a process, print one line between them on each host. Callers hold an
// Undisturbed.
void Announce(LedgerFile& file);

}  // namespace cudaledger::preload
