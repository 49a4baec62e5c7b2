// The passes that explain a process's measured memory, in the order in which they run. Each has a file of its
// own, and all need the sites' growth.
#pragma once

#include "analyzer/attribution/stack_reader.h"
#include "analyzer/growth/trend.h"
#include "analyzer/ledger/history.h"

namespace cudaledger::analyzer {

// One for each device, then one for the host; none without a history.
std::vector<MemoryBreakdown> ComputeBreakdowns(const Ledger& ledger, const History& history, const Run& run,
                                               const Process& process);
// Whether this is the host's breakdown in a run so short that the program may still be loading and compiling.
bool MayBeWarmUp(const MemoryBreakdown& memory, const History& history);

// Finds the growth that growing sites cause beyond their own bytes, so that it is not reported as a second
// cause, and gives it a component of the breakdowns.
void FindSideEffects(const History& history, const Run& run, Process& process);
// Whether descriptors grow by more than new contexts account for.
Trend TrendOfDescriptors(const History& history, const Run& run);

// Names the cause of a process's growth, or says why there is none to name. It uses the next two.
Diagnosis Diagnose(const Ledger& ledger, const History& history, const StackReader& stacks, const Run& run,
                   const Process& process);

struct Outside {
  std::optional<Cause> cause;  // Why memory is short: of the type kOtherProcess, kSystem or kUnknown.
  std::optional<Cause> drift;  // Other processes keep taking more, but there is still room.
};
Outside LookOutside(const History& history, const Process& process, const Run& run);

// The step by which a process that does not keep growing is not flat: one that may go on, or else the
// largest.
std::optional<PastRise> FindPastRise(const Ledger& ledger, const History& history, const StackReader& stacks,
                                     const Process& process);

// For when nothing more is to be judged from the components.
void RemoveNegativeParts(MemoryBreakdown& memory);

std::optional<PeakUse> PeakOf(const History& history, const StackReader& stacks);

// The number of the cache that gained most of a rise between two buckets, if its growth need be no leak.
std::optional<size_t> CacheBehind(const Process& process, int device, size_t first, size_t last, double rise);

// Level totals do not show that nothing grows if calls were missed, since a handle may take no memory.
void AllowForGaps(Process& process);

}  // namespace cudaledger::analyzer
