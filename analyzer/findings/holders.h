// Reads what the searches for holders found.
#pragma once

#include "analyzer/attribution/stack_reader.h"
#include "analyzer/findings/site_entries.h"

namespace cudaledger::analyzer {

// Sets the process's search, and the holders and lost handles of the sites that have entries.
void CollectHolders(const Ledger& ledger, const StackReader& stacks, SiteEntries& entries, Process& process);

}  // namespace cudaledger::analyzer
