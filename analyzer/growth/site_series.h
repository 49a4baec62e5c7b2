// What a site, or a sum of sites, held over the run.
#pragma once

#include "analyzer/ledger/history.h"
#include "analyzer/model/site.h"

namespace cudaledger::analyzer {

struct SiteSeries {
  void Add(const Site& site, const History& history);
  // One of the other series, divided by `count`. It has no value while there is no handle.
  TimeSeries PerHandle(const TimeSeries& total) const;

  TimeSeries count;
  TimeSeries bytes;       // With what it owns.
  TimeSeries owned;       // Handles.
  TimeSeries owned_host;  // Bytes of the host heap.
};

}  // namespace cudaledger::analyzer
