// Finds an instruction's line in a code object's table.
#pragma once

#include <cstdint>
#include <span>

#include "preload/python/layouts.h"

namespace cudaledger::preload::python {

// `offset` is in bytes from the first instruction. 0 if the instruction has no line.
int64_t LineAt(LineFormat format, std::span<const uint8_t> table, int first_line, int64_t offset);

}  // namespace cudaledger::preload::python
