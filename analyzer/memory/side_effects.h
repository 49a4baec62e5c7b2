// Finds the growth that growing sites cause beyond their own bytes, so that it is not reported as a second
// cause.
#pragma once

#include "analyzer/growth/trend.h"
#include "analyzer/ledger/history.h"

namespace cudaledger::analyzer {

// Sets the process's side effects, and gives them their components of the breakdowns. Needs the sites' growth
// and the breakdowns.
void FindSideEffects(const History& history, const Run& run, Process& process);

// Whether descriptors grow by more than new contexts account for.
Trend TrendOfDescriptors(const History& history, const Run& run);

}  // namespace cudaledger::analyzer
