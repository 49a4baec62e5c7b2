// Tells a process's ancestors, so that a rank's child is not taken for a second rank.
#pragma once

#include "format/layout.h"

namespace cudaledger::preload {

// Fills in the process, its ancestors, its family and torchrun's agent. The launcher must be filled in
// already. Callers hold an Undisturbed.
void TraceLineage(const format::Identity& identity, format::JobInfo& member);

}  // namespace cudaledger::preload
