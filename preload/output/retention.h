// Keeps only recent runs in a private folder.
#pragma once

#include "format/layout.h"

namespace cudaledger::preload {

// Keeps the newest runs, every ledger of a run or job that is still running, and for two weeks any ledger of
// a long run, so that a service that restarts in a loop does not push out the ledger of its first crash.
// Leaves other files alone.
void RemoveOldRuns(int folder, const format::Header& newcomer);

}  // namespace cudaledger::preload
