// The arrays of JAX, and of any other user of XLA's CUDA plugin.
#pragma once

namespace cudaledger::preload::xla {

inline constexpr char kEntryPoint[] = "GetPjrtApi";

// Answers in place of dlsym for kEntryPoint.
void* LookUpEntryPoint(void* handle, const char* name);

}  // namespace cudaledger::preload::xla
