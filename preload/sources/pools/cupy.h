// CuPy's pools of device memory.
#pragma once

namespace cudaledger::preload::cupy {

// Python is looking up an extension's entry point. CuPy loads many after its pool, and before it can be used.
void BeforeLoadingExtension(const char* entry_point);

// After attaching, on a thread of our own. It waits for the GIL.
void TakeOverPool();

}  // namespace cudaledger::preload::cupy
