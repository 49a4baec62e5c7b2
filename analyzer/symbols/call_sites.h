// Finds the places in a binary's machine code that call one of its own functions.
#pragma once

#include "analyzer/symbols/file_search.h"

namespace cudaledger::analyzer {

struct CallSite {
  uint64_t offset;  // Of the instruction's last byte, as a frame of the ledger has it.
  bool tail_call;   // A jump, which leaves no frame.
};

// The direct calls of the functions whose symbol is `name`, or that with _ptsz. Empty without symbols.
std::vector<CallSite> FindCallsOf(const FoundFiles& files, std::string_view name);

}  // namespace cudaledger::analyzer
