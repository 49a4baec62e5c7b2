// Decides which sites grow: by themselves, with the others of their line, or with their owning library's.
#pragma once

#include "analyzer/growth/trend.h"
#include "analyzer/ledger/history.h"

namespace cudaledger::analyzer {

// What a site, or a sum of sites, held over the run.
struct SiteSeries {
  void Add(const Site& site, const History& history);

  TimeSeries count;
  TimeSeries bytes;       // With what it owns.
  TimeSeries owned;       // Handles.
  TimeSeries owned_host;  // Bytes of the host heap.
  uint64_t samples_freed = 0;
};

// The verdict on something that never changed.
Trend::Verdict VerdictOnLevel(const History& history, const Run& run);

// Equal for the sites that are summed on this basis, or that blame one line if each stands by itself.
LineKey SumKey(const Site& site, Growth::Basis basis);

// Sets each site's growth, and drops the released ones that did not grow. Needs the process's errors.
// Returns the part of the run that it looked at, which the passes on memory must use too.
Run DetectSiteGrowth(const History& history, Process& process);

}  // namespace cudaledger::analyzer
