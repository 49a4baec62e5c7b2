// Decides whether something outside a process is why its device's memory is short, or drifts.
#pragma once

#include "analyzer/growth/trend.h"
#include "analyzer/ledger/history.h"

namespace cudaledger::analyzer {

struct Outside {
  std::optional<Cause> cause;  // Of the type kOtherProcess, kSystem or kUnknown.
  std::optional<Cause> drift;  // Other processes keep taking more, but there is still room.
};
Outside LookOutside(const History& history, const Process& process, const Run& run);

}  // namespace cudaledger::analyzer
