// Loads a ledger, trusting nothing in it.
#pragma once

#include "analyzer/ledger/ledger.h"
#include "analyzer/os/file.h"

namespace cudaledger::analyzer {

// Time and memory follow the file's size. Without a sound header the result is an error; past that, what
// is damaged is left out and Ledger::damage says so. The process may be running; `writer` is its ID here, or
// 0 if that must be looked for.
absl::StatusOr<Ledger> ReadLedger(const File& file, const std::string& path, pid_t writer = 0);
absl::StatusOr<Ledger> ReadLedger(const std::string& path);

// Only the header, the frames, the modules and the attachments, however many handles there are.
absl::StatusOr<Ledger> ReadStacks(const File& file, const std::string& path);

}  // namespace cudaledger::analyzer
