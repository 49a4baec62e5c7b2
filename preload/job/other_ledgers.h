// The other ledgers of a folder, by their headers. Callers hold an Undisturbed.
#pragma once

#include <climits>
#include <string_view>

#include "format/layout.h"
#include "preload/base/private_memory.h"

namespace cudaledger::preload {

struct Neighbour {
  format::Header header;
  uint64_t end_us;
  bool in_use;
  bool announced;
  bool summarised;
  uint64_t log_file;
  uint64_t first_finding;
  char name[NAME_MAX + 1];
};

// Adds the ledgers that have `part` in their names.
void ListNeighbours(int folder, std::string_view part, PrivateVector<Neighbour>& ledgers);

}  // namespace cudaledger::preload
