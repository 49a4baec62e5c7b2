// Decides which sites grow: by themselves, with the others of their line, or with their keeper's.
#pragma once

#include "analyzer/model/report.h"

namespace cudaledger::analyzer {

// What a site, or a sum of sites, held over the run.
struct Course {
  void Add(const Site& site, const History& history);

  Curve count;
  Curve bytes;       // With what it owns.
  Curve owned;       // Handles.
  Curve owned_host;  // Bytes of the host heap.
  uint64_t samples_freed = 0;
};

bool MayHaveCleanedUp(const Process& process);

// Compares what two runs reached, which depends on the moments of their samples. A buffer that doubles
// just before the end takes three times as much while it is copied.
inline bool GrewClearlyMore(uint64_t reached, uint64_t other) { return reached > 3 * other + 1; }

Run RunOf(const History& history, const Process& process);
// The verdict on something that never changed.
Trend::Verdict VerdictOnLevel(const History& history, const Run& run);

// Equal for the sites that are summed on this basis, or that blame one line if each stands by itself.
std::string SumKey(const Site& site, Growth::Basis basis);

// Sets each site's growth, and drops the released ones that did not grow.
void JudgeSites(const History& history, Process& process);

}  // namespace cudaledger::analyzer
