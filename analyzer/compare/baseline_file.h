// The findings and errors of a JSON report that was written earlier.
#pragma once

#include <set>

#include "absl/status/statusor.h"
#include "analyzer/model/stack.h"

namespace cudaledger::analyzer {

// How bad a finding or an error is.
struct Severity {
  bool growing = false;
  uint64_t count = 0;
  uint64_t bytes = 0;          // With what it owns.
  uint64_t count_reached = 0;  // If it is growing.
  uint64_t bytes_reached = 0;
};

struct OldFrame {
  std::string function;
  std::string file;
  std::string module;
  int line = 0;
  uint64_t offset = 0;
  uint64_t line_hash = 0;
};

struct OldEntry {
  std::string type;  // Of an error; empty for a site.
  std::string api;
  SiteHash id = {};
  Fingerprint fingerprint = {};
  std::vector<OldFrame> frames;
  uint64_t blame = 0;
  Severity severity;
};

struct OldReport {
  std::vector<std::vector<OldEntry>> processes;
  std::set<SiteHash> ids;  // Of all its sites, held and suppressed ones too.
};

absl::StatusOr<OldReport> ReadOldReport(const std::string& path);

}  // namespace cudaledger::analyzer
