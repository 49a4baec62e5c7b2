// Looks for a lasting rise in one view of a curve. trend.cc makes the views.
#pragma once

#include <optional>
#include <span>

namespace cudaledger::analyzer::trend {

// Times are in spans from the start of the run.
struct Point {
  double time;
  double value;
};

inline bool Lower(const Point& a, const Point& b) { return a.value < b.value; }

struct Scale {
  double length;        // Of the run, without its final clean-up.
  double span_seconds;  // Of one span.
  double least_rise;
  double quantum;  // The smallest change that the curve shows.
};

struct Rise {
  double first;
  double per_span;
};

// `exact` says that the points are the lows of single spans, so that they hide no fall.
std::optional<Rise> FindRise(std::span<const Point> points, const Scale& scale, bool exact);

}  // namespace cudaledger::analyzer::trend
