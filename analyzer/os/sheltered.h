// Runs work that must not be cut short.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace cudaledger::analyzer {

// Runs `work` in a helper process that shares this one's memory, and waits for it. The helper goes on to its
// end if this process or its group is stopped or killed.
absl::Status RunSheltered(absl::FunctionRef<void()> work);

}  // namespace cudaledger::analyzer
