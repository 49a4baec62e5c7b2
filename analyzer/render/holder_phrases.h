// What holds a finding's handles, in words.
#pragma once

#include "analyzer/model/process.h"

namespace cudaledger::analyzer {

struct HolderRow {
  std::string path;
  std::string details;
};

// "a dict with 4,560 entries, serve.py". It may be empty.
std::string DescribeContainer(const Holder& holder);

// The finding's holders; none if they are the framework's own, or the search saw too few to speak for them.
std::vector<Holder> HoldersToShow(const Process& process, const Finding& finding);
// The largest holders. Each says how many it holds, unless that is nearly all.
std::vector<HolderRow> HolderRows(const Process& process, const Totals& totals,
                                  const std::vector<Holder>& holders, bool all);
// What to do about the largest. Empty if nothing more can be said than its path.
std::string AdviceOnHolder(const Holder& holder);
// How to learn what holds a framework's blocks.
std::string HowToFindHolders(const Process& process, const Site& site);

}  // namespace cudaledger::analyzer
