// What the process takes of the host, and how much the host and the cgroup have left.
#pragma once

#include "preload/base/text.h"
#include "preload/monitor/proc_fd_cache.h"

namespace cudaledger::preload {

struct HostReadings {
  // The bytes that can still be taken before the host or the cgroup is full; UINT64_MAX if unknown.
  uint64_t Headroom() const {
    const uint64_t limit = cgroup_limit.value_or(UINT64_MAX);
    return std::min(available.value_or(UINT64_MAX), limit - std::min(limit, cgroup_used.value_or(0)));
  }

  std::optional<uint64_t> resident;
  std::optional<uint64_t> descriptors;
  std::optional<uint64_t> descriptor_limit;
  std::optional<uint64_t> available;
  std::optional<uint64_t> cgroup_used;
  std::optional<uint64_t> cgroup_limit;
};

// Used by the sampler's thread alone, but for `files.CloseIfInProgramsTable`.
class HostGauges {
 public:
  void Open();
  HostReadings Read();

  // Empty if it cannot be seen.
  Text<16> NameOf(uint32_t pid);

  // Whether the first thread has ended, and only `own` others are left.
  bool ProgramHasEnded(uint64_t own);

  ProcFdCache files;

 private:
  void OpenCgroup();

  const struct CgroupVersion* cgroup_ = nullptr;
  alignas(8) char buffer_[16384];
};

}  // namespace cudaledger::preload
