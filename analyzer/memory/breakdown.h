// Explains a process's measured memory by what it was seen to make.
#pragma once

#include "analyzer/attribution/stack_reader.h"
#include "analyzer/growth/trend.h"
#include "analyzer/ledger/history.h"

namespace cudaledger::analyzer {

// One for each device, then one for the host; none without a history.
std::vector<MemoryBreakdown> ComputeBreakdowns(const Ledger& ledger, const History& history, const Run& run,
                                               const Process& process);

// Whether this is the host's breakdown in a run so short that the program may still be loading and compiling.
bool MayBeWarmUp(const MemoryBreakdown& memory, const History& history);

// The last step, once nothing more is to be judged from the components.
void RemoveNegativeParts(MemoryBreakdown& memory);

std::optional<PeakUse> PeakOf(const Ledger& ledger, const History& history, const StackReader& stacks);

}  // namespace cudaledger::analyzer
