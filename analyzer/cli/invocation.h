// The parsed command line, and how a command reports that it cannot go on.
#pragma once

#include "analyzer/cli/settings.h"

namespace cudaledger::analyzer {

// Bad usage, or input that cannot be read.
inline constexpr int kUsageError = 2;

// The command line, parsed. A command uses the parts that it has flags for.
struct Invocation {
  Settings settings;
  std::vector<std::string> operands;
  std::string format = "text";
  std::string output_file;
  bool as_exports = false;
  bool shows_largest_holders = false;
  int pid = 0;
  int64_t duration_us = 0;  // Of a recording; 0 for no limit.
  double interval_seconds = 1;
  uint64_t count = 0;  // Of refreshes; 0 for no limit.
};

// Prints "cudaledger: MESSAGE" on stderr.
void Complain(std::string_view message);

// The same, and returns kUsageError.
int Refuse(const absl::Status& status);

}  // namespace cudaledger::analyzer
