// Tells each layer when the process starts, forks or unloads a library.
#pragma once

namespace cudaledger::preload {

// Runs once, from the preload's constructor or from an earlier library's CUDA call.
void StartProcess();

}  // namespace cudaledger::preload
