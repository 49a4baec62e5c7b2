// Groups the sites that are findings by blamed line, and ranks them.
#pragma once

#include "analyzer/findings/report.h"

namespace cudaledger {

void RankFindings(const History& history, Process& process);

}  // namespace cudaledger
