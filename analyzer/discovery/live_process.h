// Finds the ledger of a running process through /proc, also inside a container.
#pragma once

#include <sys/types.h>

#include "analyzer/ledger/ledger.h"
#include "analyzer/os/file.h"

namespace cudaledger::analyzer {

struct OpenLedger {
  absl::StatusOr<Ledger> Read() const;

  std::string path;
  File file;
  pid_t pid = 0;  // As this process sees it; 0 if unknown.
};

// The process's own, or else those of its descendants. A FailedPrecondition status means "not yet".
absl::StatusOr<std::vector<OpenLedger>> LedgersOfProcess(pid_t pid);

}  // namespace cudaledger::analyzer
