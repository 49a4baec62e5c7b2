// Looks for a lasting rise in one view of a series. trend.cc makes the views.
#pragma once

#include <optional>
#include <span>

namespace cudaledger::analyzer::trend {

// Times are in buckets from the start of the run.
struct Point {
  double time;
  double value;
};

inline bool Lower(const Point& a, const Point& b) { return a.value < b.value; }

struct Scale {
  double length;          // Of the run, without its final clean-up.
  double bucket_seconds;  // Of one bucket.
  double least_rise;
  double quantum;  // The smallest change that the series shows.
};

struct Rise {
  double first;
  double per_bucket;
};

// `exact` says that the points are the lows of single buckets, so that they hide no fall.
std::optional<Rise> FindRise(std::span<const Point> points, const Scale& scale, bool exact);

}  // namespace cudaledger::analyzer::trend
