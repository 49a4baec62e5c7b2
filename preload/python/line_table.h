// Finds an instruction's line in a code object's table.
#pragma once

#include <cstdint>
#include <span>

#include "preload/python/layouts.h"

namespace cudaledger::preload::python {

struct Line {
  int64_t number;  // 0 if the instruction has none.
  size_t bytes;    // How much of the table this depends on.
};

// `offset` is in bytes from the first instruction.
Line LineAt(LineFormat format, std::span<const uint8_t> table, int first_line, int64_t offset);

}  // namespace cudaledger::preload::python
