// Finds the installed package that a script only starts, as `from app import main; main()` does.
#pragma once

#include "analyzer/attribution/stack_reader.h"

namespace cudaledger::analyzer {

// The one package through which the user's Python code reaches CUDA. Empty if there are several or none, or
// if it is a known framework.
std::string SolePackageOf(const Ledger& ledger, const StackReader& stacks);

}  // namespace cudaledger::analyzer
