// The passes that turn a ledger's records into a process's findings, in the order in which they run. Each has
// a file of its own.
#pragma once

#include "analyzer/attribution/site_cache.h"
#include "analyzer/ledger/history.h"
#include "analyzer/model/process.h"
#include "analyzer/model/site.h"

namespace cudaledger::analyzer {

// Fills in the sites, the contexts and the process's bytes. Sites that have only a history are `released`.
void CollectSites(const Ledger& ledger, const History& history, const StackReader& stacks, SiteCache& known,
                  bool keep_handles, Process& process);

std::vector<Error> CollectErrors(const Ledger& ledger, const StackReader& stacks);

// The user's sites that made something and are not among the process's sites. They have no totals, and show a
// comparison which leak was fixed.
std::vector<Site> ReleasedCalls(const Ledger& ledger, const StackReader& stacks, SiteCache& known,
                                const Process& process);

// Groups the sites that are findings by blamed line, and likewise sets `risen`. It sorts the sites, which
// must not change afterwards: the findings refer to them by index.
std::vector<Finding> RankFindings(const History& history, bool every_series, Process& process);

// Lists the retains and releases of a finding's counted handles, where they show more than the blamed line.
void AddReferences(const Ledger& ledger, const StackReader& stacks, Process& process);

// Only the stacks of these findings and of the process's errors are checked for missing symbols.
void AddGapsAndNotes(const Ledger& ledger, const StackReader& stacks, const std::vector<Finding>& findings,
                     Process& process);

// What each library keeps on purpose, in the order of their names. Sites that are findings are left out.
std::vector<HeldTotal> HeldTotalsOf(const Process& process);
// The same for the host heap, with what held handles own of it; the largest first.
std::vector<HeldTotal> HeldHeapTotalsOf(const Process& process);

// One line that makes VMM memory leaves a handle, a mapping and an address range. Sets `explained_by` on all
// but one of those kinds, and returns for each such site the index of the site that explains it. The sites
// must be ranked.
std::map<size_t, size_t> ExplainSameMemory(std::vector<Site>& sites, bool (*wanted)(const Site&));
// Adds to those the sites that one call into an unknown library has left.
void ExplainSameCall(std::vector<Site>& sites, bool (*wanted)(const Site&),
                     std::map<size_t, size_t>& explainers);

}  // namespace cudaledger::analyzer
