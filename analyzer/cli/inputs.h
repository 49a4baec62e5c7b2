// Reads the ledgers that a command line names, and complains about those that it cannot.
#pragma once

#include <sys/types.h>

#include "analyzer/cli/settings.h"
#include "analyzer/pipeline/analysis.h"

namespace cudaledger::analyzer {

enum class Input : uint8_t {
  kRead,
  kPartlyRead,  // There is something to show, but the command must end as for unreadable input.
  kUnreadable,
};

// Each operand is a ledger, or a folder whose newest run is read. None stands for the output folder.
Input AddOperands(Analysis& analysis, const std::vector<std::string>& operands, const Settings& settings);
Input AddProcess(Analysis& analysis, pid_t pid);

}  // namespace cudaledger::analyzer
