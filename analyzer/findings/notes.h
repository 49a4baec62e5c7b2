// Finds what a reader must know before trusting a report: gaps in the tracking, and notes.
#pragma once

#include "analyzer/attribution/stack_reader.h"

namespace cudaledger::analyzer {

// Only the stacks of these findings and of the process's errors are checked for missing symbols.
void AddGapsAndNotes(const Ledger& ledger, const StackReader& stacks, const std::vector<Finding>& findings,
                     Process& process);

}  // namespace cudaledger::analyzer
