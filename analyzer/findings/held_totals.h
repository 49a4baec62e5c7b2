// What a process's libraries keep on purpose, summed by keeper.
#pragma once

#include <string>
#include <vector>

#include "analyzer/model/report.h"

namespace cudaledger::analyzer {

struct Kept {
  std::string keeper;
  uint64_t count = 0;
  uint64_t bytes = 0;
};

// In the order of the keepers' names. Sites that are findings are left out.
std::vector<Kept> KeptBy(const Process& process);

// The same for the host heap, with what held handles own of it; the largest first.
std::vector<Kept> HeapKeptBy(const Process& process);

}  // namespace cudaledger::analyzer
