// Groups the sites that are findings by blamed line, and ranks them.
#pragma once

#include "analyzer/ledger/history.h"

namespace cudaledger::analyzer {

// Sorts the sites, which must not change afterwards: the findings refer to them by index.
std::vector<Finding> RankFindings(const History& history, bool every_series, std::vector<Site>& sites);

}  // namespace cudaledger::analyzer
