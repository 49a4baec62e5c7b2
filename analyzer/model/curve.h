// One quantity over a run, in equal spans of time.
#pragma once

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

}  // namespace cudaledger::analyzer
