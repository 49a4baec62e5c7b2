// Groups a ledger's handles into sites and contexts, and gives each site its status.
#pragma once

#include "analyzer/findings/report.h"

namespace cudaledger {

// Fills in the sites, the contexts and the process's bytes.
void CollectSites(const Ledger& ledger, const StackReader& stacks, bool keep_handles, Process& process);

// Groups the sites that are findings by blamed line, and ranks them.
void RankFindings(Process& process);

}  // namespace cudaledger
