// The findings and errors of a JSON report that was written earlier.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace cudaledger {

struct OldEntry {
  std::string type;  // Of an error; empty for a site.
  std::string api;
  uint64_t id = 0;
  uint64_t fingerprint = 0;
  bool named = false;  // Whether the blamed function has a name.
  int line = 0;
  bool growing = false;
  uint64_t count = 0;
  uint64_t bytes = 0;          // With what it owns.
  uint64_t count_reached = 0;  // If it is growing.
  uint64_t bytes_reached = 0;
};

// By process.
using OldReport = std::vector<std::vector<OldEntry>>;

absl::StatusOr<OldReport> ReadOldReport(const std::string& path);

}  // namespace cudaledger
