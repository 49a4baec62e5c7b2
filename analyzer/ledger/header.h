// Reads a ledger's header, and tells from it and the file what became of the process.
#pragma once

#include "analyzer/model/process.h"
#include "analyzer/os/file.h"

namespace cudaledger::analyzer {

// The error says which of empty, cut short, not a ledger, too new or damaged the file is.
absl::StatusOr<format::Header> ReadHeader(const File& file, std::string_view path);

// Whether a running process has the file mapped for writing.
bool IsInUse(const File& file);

// The ID that the writer of a ledger in use has here. 0 if it cannot be seen, as from another container.
pid_t FindWriter(const format::Header& header);

bool WrittenUnderThisHostName(const format::Identity& identity);

// Of a process that has ended: those that were forked from it after it started CUDA, and still run its
// program.
std::vector<Child> SurvivingChildren(const format::Header& header, State state);

State StateOf(const format::Header& header, const File& file, bool in_use);

// As far as the header and the file's age show it.
uint64_t DurationOf(const format::Header& header, const File& file, State state);

uint64_t UnixMicroseconds();

// Makes the header say what only the original file's lock and time did: that the process died, and when.
void NoteDeath(format::Status& status, uint64_t duration_us);
// The same on disk, if the process has died. It must be done before the file is changed or copied.
void StampIfDied(const File& file, format::Header header, bool in_use);

// Records how a process ended, which its parent knows better than the process itself.
void StampEnding(const std::string& path, int wait_status);

}  // namespace cudaledger::analyzer
