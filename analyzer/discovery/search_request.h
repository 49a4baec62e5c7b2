// Asks a running process to search its memory for holders.
#pragma once

#include "analyzer/discovery/live_process.h"

namespace cudaledger::analyzer {

// Returns once the answer is in the ledger.
absl::Status RequestSearch(const OpenLedger& ledger);

// Ends a recording that `cudaledger attach` began, and waits for that.
absl::Status RequestStop(const OpenLedger& ledger);

}  // namespace cudaledger::analyzer
