// What a process's libraries keep on purpose, summed by keeper.
#pragma once

#include "analyzer/model/process.h"

namespace cudaledger::analyzer {

// In the order of the keepers' names. Sites that are findings are left out.
std::vector<Kept> KeptBy(const Process& process);

// The same for the host heap, with what held handles own of it; the largest first.
std::vector<Kept> HeapKeptBy(const Process& process);

}  // namespace cudaledger::analyzer
