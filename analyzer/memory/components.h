// Works out, from what is tracked, how much memory each cause should have taken over the run.
#pragma once

#include "analyzer/ledger/history.h"

namespace cudaledger::analyzer {

// In the order of Component::Type, with their series set. Those that were always zero are left out.
std::vector<Component> ComponentsOfDevice(const Ledger& ledger, const History& history, int device);
std::vector<Component> ComponentsOfHost(const Ledger& ledger, const History& history, const Process& process);

// The part of a breakdown's contexts that any program which uses CUDA has to pay for.
TimeSeries CostOfFirstContext(const MemoryBreakdown& memory, const History& history);

}  // namespace cudaledger::analyzer
