// The passes about the frameworks' caches, in the order in which they run.
#pragma once

#include "analyzer/attribution/site_cache.h"
#include "analyzer/ledger/history.h"

namespace cudaledger::analyzer {

// Fills in the process's pools, and marks the sites that serve them or are the frameworks' own.
void CollectPools(const Ledger& ledger, const History& history, const StackReader& stacks, SiteCache& known,
                  Process& process);

// Adds the pool's state to its failures, and drops those from which the framework recovered.
void AddPoolFailures(const Ledger& ledger, const StackReader& stacks, Process& process);

// Once trends are known: a cache that grows is explained by its blocks, or is no leak.
void ExplainCacheGrowth(Process& process);
void FindCausesOfFailures(const History& history, Process& process);

// Once there are findings: what is free in a cache is used up first, and a cache of fixed size never fills a
// device.
void AdjustForecastsForPools(Process& process);

// For the C API's question: the program's blocks count as unreleased.
void TreatBlocksAsUnreleased(Process& process);

// For the passes above. The latest of each pair of records.
std::vector<const format::PoolSnapshot*> LatestSnapshots(const Ledger& ledger);

}  // namespace cudaledger::analyzer
