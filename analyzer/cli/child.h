// Runs the traced command as if nothing stood between it and its caller.
#pragma once

#include <sys/types.h>

#include <functional>

#include "analyzer/cli/preload_setup.h"

namespace cudaledger::analyzer {

struct ChildResult {
  pid_t pid = 0;
  int wait_status = 0;
  int start_error = 0;  // An errno value, if it could not be started.
};

// Passes signals on until the command ends. `started` and `ended` are called while those signals are
// blocked, so a thread that lives between the two never takes one.
ChildResult RunChild(const std::vector<std::string>& command, const Variables& variables,
                     const std::function<void()>& started,
                     const std::function<void(const ChildResult&)>& ended);

}  // namespace cudaledger::analyzer
