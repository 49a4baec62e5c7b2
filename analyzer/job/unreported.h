// What a process has to tell beyond what the other ranks have told.
#pragma once

#include "analyzer/model/group.h"

namespace cudaledger::analyzer {

News NewsOf(const Process& process, const Topics& told);

}  // namespace cudaledger::analyzer
