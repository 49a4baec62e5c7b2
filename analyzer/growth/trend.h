// Applies the rule to a time series, and finds the part of a run to apply it to.
#pragma once

#include "analyzer/growth/rule.h"
#include "analyzer/ledger/history.h"
#include "analyzer/model/process.h"

namespace cudaledger::analyzer {

// The part of a run between its start-up and any final clean-up.
struct Run {
  // Whether the time lies in the last quarter of a process that may have cleaned up.
  bool IsInShutdown(double seconds) const { return exited && seconds >= (1 - kClearShare) * duration; }

  double bucket_seconds = 0;
  bool too_short = true;
  bool exited = false;
  double duration = 0;
  double since = 0;  // What came earlier is left out.
  Period period = {};
  size_t work_end = 0;  // The buckets before the clean-up.
  // When a library made something for the first and only time, in order. Such a first use also loads code.
  std::vector<double> first_uses = {};
  // The frameworks' pools went through the first round of the program's work until then.
  double pools_warm = 0;
  // When the Python interpreter began to shut down, if that is known.
  double python_end = HUGE_VAL;
};

// A library makes such things when it is first used, whenever that is. Memory is left out: it may hold the
// program's data.
bool IsKeptForLibrarysOwnUse(const Site& site);

Run RunOf(const History& history, const Process& process);

// Each step up that the series never gave back is a gain of so many bytes.
// Steps at the times `ignored` are not.
Judgement JudgeSeries(const TimeSeries& series, const Run& run, const Minimum& minimum,
                      std::span<const double> ignored = {});

// For a gauge, such as resident memory. A rise of no more than `least_rise` is not growth.
Trend DetectTrend(const TimeSeries& series, const Run& run, double least_rise);

// With the buckets of a rise. There are at least two.
Trend TrendOf(const Judgement& judgement, const Run& run);

}  // namespace cudaledger::analyzer
