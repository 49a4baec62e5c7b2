// What holds a finding's handles, and which are lost, in words.
#pragma once

#include "analyzer/model/process.h"

namespace cudaledger::analyzer {

// "server.sessions[*].keys, a dict with 4,560 entries (serve.py)".
std::string DescribeHolder(const Holder& holder);

// The finding's holders; none if the search saw too few of its handles to speak for them.
std::vector<Holder> HoldersToShow(const Process& process, const Finding& finding);
// A sentence on the lost handles, if any, and one for each of the largest holders.
std::vector<std::string> RemarksOnHolders(const Process& process, const Totals& totals,
                                          const std::vector<Holder>& holders, bool all);
// What to do about the largest. Empty if nothing more can be said than its path.
std::string AdviceOnHolder(const Holder& holder);
// How to learn what holds a framework's blocks.
std::string HowToFindHolders(const Process& process);

}  // namespace cudaledger::analyzer
