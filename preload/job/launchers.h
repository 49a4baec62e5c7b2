// Tells the rank and the job from the launcher's variables.
#pragma once

#include "format/job_info.h"

namespace cudaledger::preload {

// Reads the variables as they are now, since a program that starts its own ranks sets them itself.
// Callers hold a ScopedBlockSignals.
void ReadLauncher(format::JobInfo& job_info);

}  // namespace cudaledger::preload
