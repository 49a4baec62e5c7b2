// Judges one site, or several as one: by the ages of their handles, and where those cannot tell, by their
// history.
#pragma once

#include "analyzer/growth/site_series.h"
#include "analyzer/growth/trend.h"

namespace cudaledger::analyzer {

struct SiteGroup {
  std::span<Site* const> sites;
  Growth::Basis basis;
  // Of all the sites at their line. It stands in for that of a site that has made too few handles to have
  // one.
  double longest_life = 0;
};

// A site's handles that are older than it has ever let one get, in the order of time, as of `end`.
std::vector<Gain> OverdueOf(const Site& site, double longest_life, double end);

// `has_lifetimes` is false for a ledger from before they were recorded.
Growth GrowthOf(const SiteGroup& group, const History& history, const Run& run, bool has_lifetimes);

}  // namespace cudaledger::analyzer
