// Gives a ledger a history made from functions of time, through the preload's own accumulator.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "analyzer/read/ledger.h"

namespace cudaledger {

struct Held {
  uint64_t count = 0;
  uint64_t bytes = 0;
};

// Every function is called once for each sample, with rising times in seconds.
struct HistoryScript {
  std::map<format::SiteId, std::function<Held(double)>> sites;
  // Such as {{Quantity::kDeviceProcess, 0}, ...} or {{Quantity::kResident}, ...}; also limits and capacities.
  std::map<format::SeriesKey, std::function<std::optional<uint64_t>(double)>> gauges;
  // No sample is taken while this is true, as when the process is stopped.
  std::function<bool(double)> stopped;
  uint64_t seed = 1;
  // The sampler never pauses much longer than a second. By default a script saves time by taking only the
  // few samples in each span that a short run gets.
  uint64_t longest_pause_us = UINT64_MAX;
};

// Replaces the ledger's series, and sets its duration. Totals by kind follow from the sites. Handles, the
// sites' counters, the peak and the neighbours are left to the caller.
void PlayHistory(Ledger& ledger, double seconds, const HistoryScript& script);

}  // namespace cudaledger
