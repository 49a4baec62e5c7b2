// One process's part of a text report.
#pragma once

#include "analyzer/render/text/page.h"

namespace cudaledger::analyzer {

// "was killed by SIGKILL after 2 h 25 min".
std::string Fate(const Process& process);
// "pid 7", "rank 3 of 8, pid 7 on node2".
std::string WhoIs(const Process& process);
// The command line, shortened unless --all is given.
std::string CommandOf(const Process& process, const RenderOptions& options);

void PrintProcess(Page& page, const Process& process);

}  // namespace cudaledger::analyzer
