// Names the cause of a process's growth, or says why there is none to name.
#pragma once

#include "analyzer/attribution/stack_reader.h"
#include "analyzer/growth/trend.h"
#include "analyzer/ledger/history.h"

namespace cudaledger::analyzer {

// Needs the sites' growth and the breakdowns.
Diagnosis Diagnose(const Ledger& ledger, const History& history, const StackReader& stacks, const Run& run,
                   const Process& process);

}  // namespace cudaledger::analyzer
