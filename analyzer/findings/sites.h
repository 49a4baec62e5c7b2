// Groups a ledger's handles into sites and contexts, and gives each site its status.
#pragma once

#include "analyzer/attribution/site_cache.h"
#include "analyzer/ledger/history.h"

namespace cudaledger::analyzer {

// Fills in the sites, the contexts and the process's bytes. Sites that have only a history are `released`.
void CollectSites(const Ledger& ledger, const History& history, const StackReader& stacks, SiteCache& known,
                  bool keep_handles, Process& process);

}  // namespace cudaledger::analyzer
