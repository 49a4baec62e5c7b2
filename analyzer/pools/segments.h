// Where in a cache's buffers its blocks lie.
#pragma once

#include "analyzer/model/pool.h"

namespace cudaledger::analyzer {

struct AddressRange {
  uint64_t address;
  uint64_t bytes;
  bool mapped = false;        // It is a piece of virtual memory, and so may be joined to the next.
  bool only_if_used = false;  // It need not be the pool's.
};

// Sets the pool's segments and its largest gap.
void MapSegments(std::vector<AddressRange> buffers, std::vector<AddressRange> blocks, Pool& pool);

}  // namespace cudaledger::analyzer
