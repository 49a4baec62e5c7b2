// Downloads debug files from the servers in DEBUGINFOD_URLS.
#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace cudaledger::analyzer {

// The path of the file with this hexadecimal build ID, in libdebuginfod's cache. Empty if no server has it,
// or if the variable names none, in which case nothing is loaded or contacted. For one thread only.
absl::StatusOr<std::string> FetchDebugFile(const std::string& build_id);

}  // namespace cudaledger::analyzer
