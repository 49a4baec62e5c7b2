// Turns a ledger in memory back into the bytes of a file.
#pragma once

#include "analyzer/ledger/ledger.h"

namespace cudaledger::analyzer {

// Records keep their numbers, and get fresh checksums. Attachments are left out.
std::string Serialize(const Ledger& ledger);

}  // namespace cudaledger::analyzer
