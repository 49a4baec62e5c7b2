// Works on curves span by span.
#include "analyzer/model/time_series.h"

#include <algorithm>
#include <cmath>

namespace cudaledger::analyzer {
namespace {

std::vector<float> Figures(const Curve& curve, size_t first, size_t end) {
  std::vector<float> figures;
  for (size_t span = first; span < std::min(end, curve.mean.size()); ++span) {
    if (!std::isnan(curve.mean[span])) figures.push_back(curve.mean[span]);
  }
  return figures;
}

}  // namespace

void AddTo(Curve& sum, const Curve& more, double factor) {
  if (more.mean.empty()) return;
  if (sum.mean.empty()) sum = {std::vector<float>(more.mean.size()), std::vector<float>(more.mean.size()), 0};
  for (size_t span = 0; span < std::min(sum.mean.size(), more.mean.size()); ++span) {
    sum.low[span] += static_cast<float>(factor * more.low[span]);
    sum.mean[span] += static_cast<float>(factor * more.mean[span]);
  }
  sum.latest += factor * more.latest;
}

double Rise(const Curve& curve, size_t first, size_t end) {
  const std::vector<float> figures = Figures(curve, first, end);
  return figures.empty() ? 0 : figures.back() - figures.front();
}

double Range(const Curve& curve, size_t first, size_t end) {
  const std::vector<float> figures = Figures(curve, first, end);
  return figures.empty() ? 0 : std::ranges::max(figures) - std::ranges::min(figures);
}

double Highest(const Curve& curve) {
  double highest = 0;
  for (const float value : curve.mean) highest = std::fmax(highest, value);
  return highest;
}

double ValueAt(const Curve& curve, size_t span) {
  if (curve.mean.empty()) return 0;
  return span < curve.mean.size() ? curve.mean[span] : curve.latest;
}

}  // namespace cudaledger::analyzer
