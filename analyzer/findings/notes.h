// What a reader must know before trusting a report: blind spots, and missing symbols.
#pragma once

#include "analyzer/model/report.h"

namespace cudaledger::analyzer {

// Fills in the gaps and the notes. The sites and errors must be final.
void CollectCaveats(const Ledger& ledger, const StackReader& stacks, Process& process);

}  // namespace cudaledger::analyzer
