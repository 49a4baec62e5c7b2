// What a process has to print beyond what the other ranks have printed.
#pragma once

#include "analyzer/model/group.h"

namespace cudaledger::analyzer {

UnreportedFindings UnreportedOf(const Process& process, const PrintedAmounts& printed);

}  // namespace cudaledger::analyzer
