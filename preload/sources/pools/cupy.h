// CuPy's pools of device memory.
#pragma once

namespace cudaledger::preload::cupy {

// Python is looking up an extension's entry point. CuPy loads many after its pool, and before it can be used.
void BeforeLoadingExtension(const char* entry_point);

}  // namespace cudaledger::preload::cupy
