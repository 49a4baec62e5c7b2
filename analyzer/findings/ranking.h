// Groups the sites that are findings by blamed line, and ranks them.
#pragma once

#include "analyzer/findings/report.h"

namespace cudaledger {

void RankFindings(const History& history, bool every_course, Process& process);

}  // namespace cudaledger
