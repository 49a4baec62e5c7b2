// Lists the retains and releases of the counted handles that a finding is about.
#pragma once

#include "analyzer/attribution/stack_reader.h"

namespace cudaledger::analyzer {

// Sets the `references` of those findings' sites where there is more to show than the blamed line.
void AddReferences(const Ledger& ledger, const StackReader& stacks, Process& process);

}  // namespace cudaledger::analyzer
