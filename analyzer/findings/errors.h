// Turns a ledger's failed calls into the report's errors.
#pragma once

#include "analyzer/attribution/stack_reader.h"

namespace cudaledger::analyzer {

std::vector<Error> CollectErrors(const Ledger& ledger, const StackReader& stacks);

// What a code of the driver or the runtime means; empty if unknown.
std::string_view MeaningOf(int driver_code);

}  // namespace cudaledger::analyzer
