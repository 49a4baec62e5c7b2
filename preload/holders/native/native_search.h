// Finds what native code holds each target, and which are lost.
#pragma once

#include "preload/holders/data/results.h"
#include "preload/holders/data/targets.h"
#include "preload/holders/native/address_space.h"
#include "preload/holders/native/threads.h"

namespace cudaledger::preload::holders {

// Runs in the copy of the process. No target is called lost if the results already have a native problem.
void SearchNativeMemory(std::span<const Target> targets, AddressSpace& space,
                        std::span<const ThreadSnapshot> threads, bool has_python, Results& results);

}  // namespace cudaledger::preload::holders
