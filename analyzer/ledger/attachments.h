// Data that the analyzer adds to a ledger's file, in the places that the traced process does not use.
#pragma once

#include <vector>

#include "analyzer/os/file.h"

namespace cudaledger::analyzer {

struct Attachments {
  std::vector<std::string> contents;  // Those that are whole.
  uint64_t end_in_header = 0;         // Where the next may go.
  uint64_t end_in_tail = 0;
};

// Looks in the header's block, and past the `blocks` that are in use. Time and memory follow the file's size.
Attachments ReadAttachments(const File& file, uint64_t blocks);

// Adds one to a ledger on disk, whose process may be running. Nothing that is there is overwritten, so a
// failure or a kill loses nothing. If the file has to grow, it stays within `size_limit`, and `blocks_seen`,
// the size of the ledger when it was read, tells how much room to leave for a process that is adding blocks.
absl::Status Attach(const File& file, const std::string& path, std::string_view content, uint64_t blocks_seen,
                    uint64_t size_limit);

// Adds them to the bytes of a ledger that has none.
void Attach(std::string& ledger, const std::vector<std::string>& contents);

}  // namespace cudaledger::analyzer
