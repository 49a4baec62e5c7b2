// Finds the findings that are only another view of one finding's memory.
#pragma once

#include "analyzer/model/site.h"

namespace cudaledger::analyzer {

// One line that makes VMM memory leaves a handle, a mapping and an address range. Sets `explained_by` on all
// but one of those kinds, and returns for each such site the index of the site that explains it. The sites
// must be ranked.
std::map<size_t, size_t> ExplainSameMemory(std::vector<Site>& sites);

}  // namespace cudaledger::analyzer
