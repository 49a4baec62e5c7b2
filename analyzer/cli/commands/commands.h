// The commands. Each has a file of its own, and returns the exit status.
#pragma once

#include <string>
#include <vector>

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
  int pid = 0;
  double interval_seconds = 1;
  uint64_t count = 0;  // Of refreshes; 0 for no limit.
};

int RunCommand(const Invocation& invocation);
int ReportCommand(const Invocation& invocation);
int SnapshotCommand(const Invocation& invocation);
int DiffCommand(const Invocation& invocation);
int WatchCommand(const Invocation& invocation);
int EnvCommand(const Invocation& invocation);
int DoctorCommand(const Invocation& invocation);
// What the preload runs at exit. Without an operand, the ledger is standard input.
int ExitSummaryCommand(const Invocation& invocation);
// The same for the C API's question. The first operand is a time in microseconds.
int AliveSinceCommand(const Invocation& invocation);

// Prints "cudaledger: MESSAGE" on stderr.
void Complain(std::string_view message);
// The same, and returns kUsageError.
int Refuse(const absl::Status& status);

}  // namespace cudaledger::analyzer
