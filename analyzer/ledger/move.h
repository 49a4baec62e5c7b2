// Moves the ledger of a process that has ended to another folder.
#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace cudaledger::analyzer {

// Returns the new path. No file is replaced, and after a failure the ledger is whole where it was.
absl::StatusOr<std::string> MoveLedger(const std::string& path, const std::string& folder);

}  // namespace cudaledger::analyzer
