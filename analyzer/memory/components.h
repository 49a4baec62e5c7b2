// Works out, from what is tracked, how much memory each cause should have taken over the run.
#pragma once

#include "analyzer/ledger/history.h"

namespace cudaledger::analyzer {

// In the order of Share::Type, with their curves set. Those that were always zero are left out.
std::vector<Share> SharesOfDevice(const Ledger& ledger, const History& history, int device);
std::vector<Share> SharesOfHost(const Ledger& ledger, const History& history, const Process& process);

// The part of an account's contexts that any program which uses CUDA has to pay for.
Curve CostOfFirstContext(const Account& account, const History& history);

}  // namespace cudaledger::analyzer
