// One quantity over a run, in equal buckets of time, and arithmetic on it.
#pragma once

#include <cstddef>
#include <limits>
#include <vector>

namespace cudaledger::analyzer {

inline constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();

// Both vectors are empty if the quantity was never measured. A span without a figure is kMissing.
struct Curve {
  std::vector<float> low;    // The least that a sample in each span saw.
  std::vector<float> mean;   // Over each span's samples.
  double latest = kMissing;  // At the last sample, which may be after the last whole span.
};

// Adds `factor` times `more`. A curve that was never measured counts as zero, and a missing span stays so.
void AddTo(Curve& sum, const Curve& more, double factor = 1);

// Of the means, from span `first` to the one before `end`; 0 if the curve has no figures there.
double Rise(const Curve& curve, size_t first, size_t end);
// The same from the lowest mean to the highest.
double Range(const Curve& curve, size_t first, size_t end);

// The highest mean, or 0.
double Highest(const Curve& curve);

// The mean in a span, or the latest figure for the span after the last; 0 if it was never measured.
double ValueAt(const Curve& curve, size_t span);

}  // namespace cudaledger::analyzer
