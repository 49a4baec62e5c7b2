// Lists the calls that left nothing behind. They show a comparison which leak was fixed.
#pragma once

#include "analyzer/attribution/site_cache.h"

namespace cudaledger::analyzer {

// The user's sites that made something and are not among the process's sites. They have no totals.
std::vector<Site> ReleasedCalls(const Ledger& ledger, const StackReader& stacks, SiteCache& known,
                                const Process& process);

}  // namespace cudaledger::analyzer
