// A process, the gaps in its tracking and a report's verdict in words.
#pragma once

#include "analyzer/render/options.h"

namespace cudaledger::analyzer {

// "was killed by SIGKILL after 2 h 25 min".
std::string DescribeEnding(const Process& process);

// "pid 7", "rank 3 of 8, pid 7 on node2".
std::string WhoIs(const Process& process);

// The command line, shortened unless --all is given.
std::string CommandOf(const Process& process, const RenderOptions& options);

// `who` may be empty.
std::string Describe(const TrackingGap& gap, const std::string& who);

// "2 findings, 1 growing".
std::string VerdictWords(const MergedReport& merged);

}  // namespace cudaledger::analyzer
