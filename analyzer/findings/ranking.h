// Groups the sites that are findings by blamed line, and ranks them.
#pragma once

#include "analyzer/model/report.h"

namespace cudaledger::analyzer {

void RankFindings(const History& history, bool every_course, Process& process);

}  // namespace cudaledger::analyzer
