// Loads the preload into a running process, and has it begin a ledger.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace cudaledger::analyzer {

struct Attachment {
  std::string ledger;  // As the process sees it.
  // All the time for which any of its threads was stopped.
  std::chrono::microseconds pause;
};

// `variables` are the preload's settings, each as NAME=value.
absl::StatusOr<Attachment> Attach(pid_t pid, const std::string& preload,
                                  const std::vector<std::string>& variables,
                                  std::chrono::microseconds max_duration);

}  // namespace cudaledger::analyzer
