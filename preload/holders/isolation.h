// Keeps the copy of the process from touching anything but itself, and from running for too long.
#pragma once

#include "preload/holders/data/results.h"
#include "preload/holders/native/address_space.h"

namespace cudaledger::preload::holders {

inline constexpr int kMaxSearchSeconds = 20;

// The first thing that the copy does. `max_bytes` is the memory that it may take. False if /proc is missing.
bool Isolate(AddressSpace& space, Results& results, uint64_t max_bytes);
// After this, a call into the driver ends the copy.
void ShutOutDriver(const AddressSpace& space);
[[noreturn]] void EndCopy();

}  // namespace cudaledger::preload::holders
