// What a process's libraries keep on purpose, summed by owning library.
#pragma once

#include "analyzer/model/process.h"

namespace cudaledger::analyzer {

// In the order of the libraries' names. Sites that are findings are left out.
std::vector<HeldTotal> HeldTotalsOf(const Process& process);

// The same for the host heap, with what held handles own of it; the largest first.
std::vector<HeldTotal> HeldHeapTotalsOf(const Process& process);

}  // namespace cudaledger::analyzer
