// Finds the Python variables that hold the targets.
#pragma once

#include "preload/holders/data/results.h"
#include "preload/holders/data/targets.h"
#include "preload/holders/python/c_api.h"

namespace cudaledger::preload::holders {

// These run in a copy of the process that was taken by the thread that had the GIL.

// Comes first. It can clear what is left of freed objects, so that a scan of native memory does not see that.
void PreparePython(const PythonApi& python, bool clears_freed_objects);
// Its answers replace earlier ones.
void SearchPythonObjects(const PythonApi& python, std::span<const Target> targets, Results& results);

}  // namespace cudaledger::preload::holders
