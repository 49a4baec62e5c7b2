// What binaries said about a ledger's addresses, in the form in which it is kept with the ledger.
#pragma once

#include "analyzer/symbols/debug_info.h"

namespace cudaledger::analyzer {

// All that the analysis asks of a binary about one address.
struct Resolved {
  std::string symbol;               // Mangled; empty if there is none.
  std::vector<SourcePlace> places;  // At least one, innermost first.
};

// By the ledger's number for the module, and the offset.
using SavedSymbols = std::map<std::pair<uint32_t, uint64_t>, Resolved>;

std::string Encode(const SavedSymbols& symbols);
bool HoldsSymbols(std::string_view content);
// Empty if the content is of another sort, or malformed.
SavedSymbols DecodeSymbols(std::string_view content);

}  // namespace cudaledger::analyzer
