// Explains a process's measured memory by what it was seen to make.
#pragma once

#include "analyzer/attribution/stack_reader.h"
#include "analyzer/growth/trend.h"
#include "analyzer/ledger/history.h"

namespace cudaledger::analyzer {

// One for each device, then one for the host; none without a history.
std::vector<Account> DrawUpAccounts(const Ledger& ledger, const History& history, const Run& run,
                                    const Process& process);

// Whether this is the host's account in a run so short that the program may still be loading and compiling.
bool MayBeWarmUp(const Account& account, const History& history);

// The last step, once nothing more is to be judged from the shares.
void RemoveNegativeParts(Account& account);

std::optional<PeakUse> PeakOf(const Ledger& ledger, const History& history, const StackReader& stacks);

}  // namespace cudaledger::analyzer
