// The files that a running process has mapped, and ways to them that work from outside its container.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace cudaledger {

struct MappedFile {
  std::string path;  // As the kernel gives it.
  bool deleted = false;
  bool shared = false;
  std::string link;  // Leads to the very file, even a deleted one, but only root may follow it.
};

// One entry for each mapping of a file's beginning. A NotFound or PermissionDenied status means just that.
absl::StatusOr<std::vector<MappedFile>> MappedFiles(pid_t pid);

// "/proc/PID/NAME".
std::string ProcPath(pid_t pid, std::string_view name);

}  // namespace cudaledger
