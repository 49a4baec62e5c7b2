// Finds the step by which a process that does not keep growing is not flat either.
#pragma once

#include "analyzer/attribution/stack_reader.h"
#include "analyzer/ledger/history.h"

namespace cudaledger::analyzer {

// Of all the process's breakdowns: one that may go on, or else the largest.
std::optional<PastRise> FindPastRise(const Ledger& ledger, const History& history, const StackReader& stacks,
                                     const Process& process);

}  // namespace cudaledger::analyzer
