// Tells a process's ancestors, so that a rank's child is not taken for a second rank.
#pragma once

#include "format/layout.h"

namespace cudaledger::preload {

// Fills in the process, its ancestors, its family and torchrun's agent. The launcher must be filled in
// already. Callers hold a ScopedBlockSignals.
void ReadAncestors(const format::Identity& identity, format::JobInfo& job_info);

}  // namespace cudaledger::preload
