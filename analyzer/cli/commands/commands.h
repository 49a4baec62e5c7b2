// The commands. Each has a file of its own, and returns the exit status.
#pragma once

#include "analyzer/cli/invocation.h"

namespace cudaledger::analyzer {

int RunCommand(const Invocation& invocation);
int AttachCommand(const Invocation& invocation);
int ReportCommand(const Invocation& invocation);
int SnapshotCommand(const Invocation& invocation);
int HoldersCommand(const Invocation& invocation);
int DiffCommand(const Invocation& invocation);
int WatchCommand(const Invocation& invocation);
int EnvCommand(const Invocation& invocation);
int DoctorCommand(const Invocation& invocation);
// What the preload runs at exit. Without an operand, the ledger is standard input.
int ExitSummaryCommand(const Invocation& invocation);
// The same for the C API's question. The first operand is a time in microseconds.
int AliveSinceCommand(const Invocation& invocation);
int TensorsAliveSinceCommand(const Invocation& invocation);

}  // namespace cudaledger::analyzer
