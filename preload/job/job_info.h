// Finds the process's place in a job: its rank from the launcher, and its ancestors from /proc.
#pragma once

#include "format/job_info.h"
#include "format/layout.h"

namespace cudaledger::preload {

// Reads the variables as they are now, since a program that starts its own ranks sets them itself.
// Callers hold a ScopedBlockSignals.
void ReadLauncher(format::JobInfo& job_info);

// Fills in the process, its ancestors, its family and torchrun's agent. The launcher must be filled in
// already. Callers hold a ScopedBlockSignals.
void ReadAncestors(const format::Identity& identity, format::JobInfo& job_info);

}  // namespace cudaledger::preload
