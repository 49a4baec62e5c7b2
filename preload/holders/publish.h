// Writes the answers of a search to the ledger, summed by site and holder.
#pragma once

#include "preload/holders/data/results.h"
#include "preload/holders/data/targets.h"

namespace cudaledger::preload::holders {

// False if some had no room.
bool PublishHoldings(Ledger& ledger, const format::Search& search, std::span<const Target> targets,
                     Results& results);

}  // namespace cudaledger::preload::holders
