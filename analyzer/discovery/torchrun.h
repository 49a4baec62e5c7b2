// Sorts torchrun's workers into launches and attempts.
//
// TORCHELASTIC_RESTART_COUNT cannot do that. Each node counts only its own failures, and a node that joins or
// leaves restarts all workers without being counted. What lasts for a whole launch is each node's agent, the
// torchrun process that starts the workers.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "format/job_info.h"

namespace cudaledger::analyzer {

// One process of a job.
struct JobProcess {
  const format::JobInfo* job_info;
  std::string_view host;
  uint64_t start_unix_us;
  uint64_t end_unix_us;
};

// The indexes of the processes that belong to the same launches as those in `known`, in any attempt and on
// any node. A process whose agent was not recorded is left out.
std::vector<size_t> WholeLaunches(std::span<const JobProcess> job, std::span<const size_t> known);

// For each process, the number of restarts before its attempt. Null unless all are of one torchrun launch.
std::optional<std::vector<int>> NumberAttempts(std::span<const JobProcess> job);

}  // namespace cudaledger::analyzer
