// The arrays of JAX, and of any other user of XLA's CUDA plugin.
#pragma once

#include "preload/elf/loaded_object.h"

namespace cudaledger::preload::xla {

inline constexpr char kEntryPoint[] = "GetPjrtApi";

// Answers in place of dlsym for kEntryPoint.
void* LookUpEntryPoint(void* handle, const char* name);

// After attaching. It does nothing unless the object is the plugin.
void TakeOverPlugin(const LoadedObject& object);

// For a copy of the process that uses no device: an array then gives the value of its block as its address.
void RevealBuffers();

}  // namespace cudaledger::preload::xla
