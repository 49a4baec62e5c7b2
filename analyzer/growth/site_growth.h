// Decides which sites grow: by themselves, with the others of their line, or with their owning library's.
#pragma once

#include "analyzer/growth/trend.h"

namespace cudaledger::analyzer {

// Equal for the sites that are summed on this basis, or that blame one line if each stands by itself.
LineKey SumKey(const Site& site, Growth::Basis basis);

// Sets each site's growth, and drops the released ones that never rose. Needs the process's errors.
void DetectSiteGrowth(const Ledger& ledger, const History& history, const Run& run, Process& process);

// A step of that: finds the sites that rose until a create failed, and the one that was the cause.
void BlameFailures(const History& history, const Run& run, Process& process);

}  // namespace cudaledger::analyzer
