// A process's place in a job. It is in the header, so that a folder is sorted into runs without reading
// tables.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>

#include "format/checksum.h"

namespace cudaledger::format {

// Fixed when the ledger is made. Keys are hashes, and 0 is none; an unknown number is -1.
struct JobInfo {
  enum Flags : uint32_t {
    kReusableJob = 1,
    kWorker = 2,
    kFromTorchrunAgent = 4,  // torchrun itself set the variables, so the agent starts no other launch.
  };
  // From this bit on, four bits of `flags` say how many generations up torchrun's agent is; 0 if unknown.
  static constexpr int kAgentShift = 8;

  bool IsValid() const { return checksum == ChecksumOf(this, sizeof *this); }
  bool DescendsFrom(const JobInfo& other) const {
    return other.process != 0 && std::ranges::count(ancestors, other.process) != 0;
  }
  // The torchrun process that started this rank, or 0.
  uint64_t Agent() const { return AgentDepth() == 0 ? 0 : ancestors[AgentDepth() - 1]; }
  // The agent's child: this process, or the script or rank that it descends from.
  uint64_t Worker() const { return AgentDepth() <= 1 ? process : ancestors[AgentDepth() - 2]; }
  size_t AgentDepth() const {
    const size_t depth = flags >> kAgentShift & 15;
    return depth <= std::size(ancestors) ? depth : 0;
  }
  bool HasSiblings() const { return world_size > 1 || (flags & kWorker) != 0; }
  // Whether both are ranks of one attempt, or of one family.
  bool IsSiblingOf(const JobInfo& other) const {
    return (family != 0 && family == other.family) ||
           (rank >= 0 && job == other.job && rendezvous == other.rendezvous && restart == other.restart);
  }

  uint32_t checksum = 0;
  uint32_t flags = 0;
  uint64_t job = 0;         // With kReusableJob, other runs may have the same.
  uint64_t rendezvous = 0;  // Equal for the ranks of one attempt.
  uint64_t family = 0;      // The process whose worker this is, or else this one.
  uint64_t process = 0;     // Unlike a PID, never used twice.
  uint64_t ancestors[8] = {};
  int32_t rank = -1;
  int32_t local_rank = -1;
  int32_t world_size = -1;
  int32_t restart = -1;
  char launcher[16] = {};
  char job_name[80] = {};
};

// What a process has printed, so that the rest of its job need not repeat it. It lies in the first block,
// and no report depends on it.
struct PrintedFindings {
  static constexpr uint64_t kOffset = 1024;
  struct Entry {
    uint64_t key;
    uint64_t weight;
  };

  uint8_t announced;
  uint8_t summarised;
  uint8_t unused[2];
  uint32_t count;
  uint64_t log_file;  // Where the summary went: 0 for a terminal or a pipe.
  Entry entries[512];
};

}  // namespace cudaledger::format
