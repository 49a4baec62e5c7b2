// The part of a text report for several processes of one job or program.
#pragma once

#include "analyzer/job/group.h"
#include "analyzer/render/text/page.h"

namespace cudaledger::analyzer {

// Each block shows the worst process's figures, and says who else has the same.
void PrintGroup(Page& page, const Group& group);
// A heading and the main finding.
void PrintGroupBriefly(Page& page, const Group& group);
void PrintMissingRanks(Page& page, const Group& group);

}  // namespace cudaledger::analyzer
