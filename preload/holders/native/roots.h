// Where the scan of native memory begins.
#pragma once

#include "preload/holders/native/marker.h"
#include "preload/holders/native/threads.h"

namespace cudaledger::preload::holders {

// Scans the roots in turn, those first by whose names the user would rather know a handle.
void MarkFromRoots(const AddressSpace& space, std::span<const ThreadSnapshot> threads, Marker& marker);

}  // namespace cudaledger::preload::holders
