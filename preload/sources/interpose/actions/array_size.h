// The size of the elements of a CUDA array.
#pragma once

#include <cstdint>

#include "preload/cuda/cuda_types.h"

namespace cudaledger::preload {

// Without the driver's padding. 0 for an array that gets its memory later. Also 0 for a format that is not
// known, which marks the ledger incomplete.
uint64_t SizeOf(const CUDA_ARRAY3D_DESCRIPTOR& array, unsigned levels = 1);
uint64_t SizeOf(const CUDA_ARRAY_DESCRIPTOR& array);

}  // namespace cudaledger::preload
