// Whether the program would do anything while one of its threads is held up.
#pragma once

namespace cudaledger::preload {

// True if the only other threads are the driver's and the preload's, or if the caller holds Python's
// interpreter lock.
bool OtherThreadsAreAtRest();

}  // namespace cudaledger::preload
