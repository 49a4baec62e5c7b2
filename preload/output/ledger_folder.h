// Chooses the ledger's folder and name, and removes old ledgers from a private folder.
#pragma once

#include "format/layout.h"
#include "preload/storage/ledger_file.h"

namespace cudaledger::preload {

inline format::PrintedFindings& PrintedFindingsOf(LedgerFile& file) {
  return *reinterpret_cast<format::PrintedFindings*>(reinterpret_cast<char*>(&file.header()) +
                                                     format::PrintedFindings::kOffset);
}

// Starts `file` in the folder asked for, else in a private one, else in memory, with one warning if not
// the first. False if even memory could not be had. Callers hold a ScopedBlockSignals.
bool CreateLedgerFile(LedgerFile& file, uint64_t start_unix_us);

// At exit: moves a ledger that could not be mapped in the folder asked for into that folder.
// Sets `path` and returns true if it did.
bool MoveLedgerToOutput(LedgerFile& file, Path& path);

// Keeps the newest runs, every ledger of a run or job that is still running, and for two weeks any ledger of
// a long run, so that a service that restarts in a loop does not push out the ledger of its first crash.
// Leaves other files alone.
void RemoveOldRuns(int folder, const format::Header& newcomer);

}  // namespace cudaledger::preload
