// Processes, ranks, tracking gaps and a report's verdict in words.
#pragma once

#include "analyzer/model/group.h"
#include "analyzer/render/options.h"

namespace cudaledger::analyzer {

// "was killed by SIGKILL after 2 h 25 min".
std::string DescribeEnding(const Process& process);

// The same, after "ran out of GPU memory, and" if it did.
std::string DescribeOutcome(const Process& process);

// "pid 7", "rank 3 of 8, pid 7 on node2".
std::string WhoIs(const Process& process);

// The command line, shortened unless --all is given.
std::string CommandOf(const Process& process, const RenderOptions& options);

// `who` may be empty.
std::string Describe(const TrackingGap& gap, const std::string& who);

// "2 findings, 1 growing".
std::string VerdictWords(const MergedReport& merged);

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
