// One quantity over a run, in equal buckets of time, and arithmetic on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace cudaledger::analyzer {

inline double Seconds(uint64_t microseconds) { return static_cast<double>(microseconds) / 1e6; }

inline constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();

// Both vectors are empty if the quantity was never measured. A bucket without a value is kMissing.
struct TimeSeries {
  std::vector<float> low;    // The least that a sample in each bucket saw.
  std::vector<float> mean;   // Over each bucket's samples.
  double latest = kMissing;  // At the last sample, which may be after the last whole bucket.
};

// Adds `factor` times `more`. A series that was never measured counts as zero, and a missing bucket stays so.
void AddTo(TimeSeries& sum, const TimeSeries& more, double factor = 1);

// Of the means, from bucket `first` to the one before `end`; 0 if the series has no values there.
double Rise(const TimeSeries& series, size_t first, size_t end);
// The same from the lowest mean to the highest.
double Range(const TimeSeries& series, size_t first, size_t end);

// The highest mean, or 0.
double Highest(const TimeSeries& series);

// The mean in a bucket, or the latest value for the bucket after the last; 0 if it was never measured.
double ValueAt(const TimeSeries& series, size_t bucket);

}  // namespace cudaledger::analyzer
