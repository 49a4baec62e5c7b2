// Ranks and processes in words.
#pragma once

#include "analyzer/model/group.h"

namespace cudaledger::analyzer {

// "rank 3", "ranks 0-2, 5".
std::string Ranks(const std::vector<RankRange>& ranges);
// The same, or "pids 7, 9 and 2 more".
std::string Who(const Group& group, const Processes& processes);
// "rank 3 (pid 7 on node2)", "pid 7".
std::string WhoExactly(const Group& group, const Process& process);
// "growing; far more of a finding".
std::string ReasonsOf(const Difference& difference);
// "on 8 of 8 ranks", "in 3 of 4 processes".
std::string OnHowMany(const Group& group, size_t places);

}  // namespace cudaledger::analyzer
