// What /proc shows of running processes: their state, and ways to their mapped files from outside a
// container.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace cudaledger::analyzer {

struct MappedFile {
  std::string path;  // As the kernel gives it.
  bool deleted = false;
  bool shared = false;
  uint64_t inode = 0;
  std::string link;  // Leads to the very file, even a deleted one, but only root may follow it.
};

// One entry for each mapping of a file's beginning. A NotFound or PermissionDenied status means just that.
absl::StatusOr<std::vector<MappedFile>> MappedFiles(pid_t pid);

struct ProcessStatus {
  std::string name;
  pid_t parent = 0;
  bool ended = false;    // It only waits for its parent to collect its status.
  char state = 0;        // The kernel's letter, such as R for a thread that runs or waits for a processor.
  bool exiting = false;  // This thread has begun to exit, or has been told to.
};
// Nothing if there is no such process.
std::optional<ProcessStatus> StatusOfProcess(pid_t pid);

// True if it is gone, or if all of its threads are exiting. That takes a while for one with much memory.
bool HasEndedOrIsEnding(pid_t pid);

// The ID that a process has in its own PID namespace, as in a container. 0 if there is no such process.
pid_t InnermostPid(pid_t pid);

std::vector<pid_t> AllProcesses();
std::vector<pid_t> ThreadsOf(pid_t pid);

// "/proc/PID/NAME".
std::string ProcPath(pid_t pid, std::string_view name);

}  // namespace cudaledger::analyzer
