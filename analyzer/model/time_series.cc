// Works on series bucket by bucket.
#include "analyzer/model/time_series.h"

#include <algorithm>
#include <cmath>

namespace cudaledger::analyzer {
namespace {

std::vector<float> KnownValues(const TimeSeries& series, size_t first, size_t end) {
  std::vector<float> values;
  for (size_t bucket = first; bucket < std::min(end, series.mean.size()); ++bucket) {
    if (!std::isnan(series.mean[bucket])) values.push_back(series.mean[bucket]);
  }
  return values;
}

}  // namespace

void AddTo(TimeSeries& sum, const TimeSeries& more, double factor) {
  if (more.mean.empty()) return;
  if (sum.mean.empty()) sum = {std::vector<float>(more.mean.size()), std::vector<float>(more.mean.size()), 0};
  for (size_t bucket = 0; bucket < std::min(sum.mean.size(), more.mean.size()); ++bucket) {
    sum.low[bucket] += static_cast<float>(factor * more.low[bucket]);
    sum.mean[bucket] += static_cast<float>(factor * more.mean[bucket]);
  }
  sum.latest += factor * more.latest;
}

double Rise(const TimeSeries& series, size_t first, size_t end) {
  const std::vector<float> values = KnownValues(series, first, end);
  return values.empty() ? 0 : values.back() - values.front();
}

double Range(const TimeSeries& series, size_t first, size_t end) {
  const std::vector<float> values = KnownValues(series, first, end);
  return values.empty() ? 0 : std::ranges::max(values) - std::ranges::min(values);
}

double Highest(const TimeSeries& series) {
  double highest = 0;
  for (const float value : series.mean) highest = std::fmax(highest, value);
  return highest;
}

double ValueAt(const TimeSeries& series, size_t bucket) {
  if (series.mean.empty()) return 0;
  return bucket < series.mean.size() ? series.mean[bucket] : series.latest;
}

}  // namespace cudaledger::analyzer
