// What a process has to tell beyond what the other ranks have told.
#pragma once

#include "analyzer/model/group.h"

namespace cudaledger::analyzer {

UnreportedFindings UnreportedOf(const Process& process, const PrintedAmounts& printed);

}  // namespace cudaledger::analyzer
