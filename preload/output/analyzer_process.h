// Runs the analyzer on this process's ledger, out of sight of the program's signal handlers and wait calls.
#pragma once

#include "preload/ledger/ledger.h"

namespace cudaledger::preload {

enum class AnalyzerResult : uint8_t { kDone, kNotFound, kFailed };

// Runs `cudaledger COMMAND [ARGUMENT] [PATH]` with `output` as its stdout. If `path` is null, the ledger is
// copied to its stdin. The caller must hold a ScopedBlockSignals.
AnalyzerResult RunAnalyzer(Ledger& ledger, const char* path, const char* command, const char* argument,
                           int output);

// A descriptor, or -1.
int MemoryFile();

// True if the only other threads are the driver's and the preload's, or if the caller holds Python's
// interpreter lock.
bool OtherThreadsAreAtRest();

}  // namespace cudaledger::preload
