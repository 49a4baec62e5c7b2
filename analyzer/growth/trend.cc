// Makes the views of a series, and joins their verdicts.
#include "analyzer/growth/trend.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analyzer/growth/rise.h"

namespace cudaledger::analyzer {
namespace {

using trend::Lower;
using trend::Point;
using Values = std::span<const float>;
using View = std::vector<Point>;

constexpr double kMinRunSeconds = 4;
constexpr size_t kMinValues = 12;
// In handles. Fewer may be a staging buffer, released as the start-up ends.
constexpr double kMinCleanUp = 16;
// In buckets. A block hides the noise and the teeth that are narrower than it.
constexpr size_t kBlockWidths[] = {2, 3, 4, 6, 8, 11, 15};

bool IsFlat(Values low, Values mean, double least_rise) {
  // Even a buffer that doubles at ever longer intervals has changed in the later half of the run.
  float least = HUGE_VALF;
  float most = -HUGE_VALF;
  for (size_t i = low.size() / 3; i < low.size(); ++i) {
    least = std::min(least, low[i]);
    most = std::max(most, mean[i]);
  }
  if (most <= least) return true;
  for (size_t i = 0; i < low.size() / 3; ++i) least = std::min(least, low[i]);
  return most - least < least_rise;
}

// The number of buckets before the final clean-up. That is a fall in the last quarter that nothing follows,
// and that gives back what the later part of the run gained.
size_t BeforeCleanUp(const View& lows, size_t buckets) {
  const auto since = [&](size_t bucket) {
    return std::find_if(lows.begin(), lows.end() - 1,
                        [&](const Point& point) { return point.time >= static_cast<double>(bucket); });
  };
  const auto peak = std::max_element(since(buckets * 3 / 4), lows.end(), Lower);
  const double fall = peak->value - lows.back().value;
  auto top = lows.end() - 1;
  while (top > peak && top->value < peak->value - fall / 4) --top;
  while (top > peak && top[-1].value > top->value) --top;

  // The bucket that was open at the exit is not in the series, and may hold the rest of the clean-up.
  const double seen = std::min(0.85, 1 - 1 / std::max(1.0, lows.back().time - top->time));
  const double gained = peak->value - std::min_element(since(buckets / 3), peak + 1, Lower)->value;
  const double rebound = lows.back().value - std::min_element(top, lows.end(), Lower)->value;
  return fall > seen * gained && rebound <= fall / 50 ? static_cast<size_t>(top->time) + 1 : buckets;
}

double Quantum(Values low) {
  float least = HUGE_VALF;
  for (size_t i = 1; i < low.size(); ++i)
    if (low[i] != low[i - 1]) least = std::min(least, std::abs(low[i] - low[i - 1]));
  return std::isinf(least) ? 0 : least;
}

// One point for each block of `width` buckets, counted from the end: its lowest value, or its mean.
View Blocks(Values values, size_t width, bool lowest) {
  View view;
  view.reserve(values.size() / width);
  for (size_t first = values.size() % width; first < values.size(); first += width) {
    Point point = {0, lowest ? HUGE_VAL : 0};
    double known_count = 0;
    for (size_t i = first; i < first + width; ++i) {
      if (!std::isfinite(values[i])) continue;
      ++known_count;
      if (!lowest) point = {point.time + static_cast<double>(i), point.value + values[i]};
      if (lowest && values[i] < point.value) point = {static_cast<double>(i), values[i]};
    }
    if (known_count > 0)
      view.push_back(lowest ? point : Point{point.time / known_count, point.value / known_count});
  }
  return view;
}

// A buffer that is freed before its successor is made is absent at some samples. Leaves those buckets out.
View WhilePresent(const View& lows) {
  View view;
  view.reserve(lows.size());
  double longest_absence = 0;
  for (const Point& point : lows) {
    if (point.value == 0) continue;
    if (!view.empty()) longest_absence = std::max(longest_absence, point.time - view.back().time - 1);
    view.push_back(point);
  }
  if (longest_absence == 0 || lows.back().time - view.back().time > longest_absence + 2) view.clear();
  return view;
}

// Blocks would only blur lows that rise without noise, and find nothing unless the last quarter is highest.
bool IsWorthBlocks(const View& lows, Values mean, double least_rise) {
  if (std::is_sorted(lows.begin(), lows.end(), Lower) && lows.back().value > lows[lows.size() / 2].value)
    return false;
  const size_t quarter = mean.size() / 4;
  const View halves = Blocks(mean.last(2 * quarter), quarter, /*lowest=*/false);
  return halves.size() == 2 && halves[1].value - halves[0].value >= least_rise / 8;
}

// A wide last block can hide that the rise has stopped.
bool ReachesTheEnd(const View& points, const trend::Rise& rise) {
  const double length = (points.back().time - rise.first) / 5;
  double least = HUGE_VAL;
  double gain = 0;
  for (const Point& point : points) {
    if (point.time < points.back().time - length) continue;
    least = std::min(least, point.value);
    gain = std::max(gain, point.value - least);
  }
  return gain >= 0.6 * rise.per_bucket * length;
}

std::optional<trend::Rise> FindInAnyView(Values low, Values mean, double bucket_seconds, double least_rise) {
  const trend::Scale scale = {static_cast<double>(low.size()), bucket_seconds, least_rise, Quantum(low)};
  const View lows = Blocks(low, 1, /*lowest=*/true);
  if (lows.size() < kMinValues / 2) return std::nullopt;
  if (auto rise = FindRise(lows, scale, /*exact=*/true)) return rise;
  if (auto rise = FindRise(WhilePresent(lows), scale, /*exact=*/true)) return rise;
  if (!IsWorthBlocks(lows, mean, least_rise)) return std::nullopt;
  for (const size_t width : kBlockWidths) {
    for (const bool lowest : {true, false}) {
      const Values values = lowest ? low : mean;
      const auto rise = FindRise(Blocks(values, width, lowest), scale, /*exact=*/false);
      if (rise && ReachesTheEnd(Blocks(values, 2, /*lowest=*/false), *rise)) return rise;
    }
  }
  return std::nullopt;
}

Trend DetectAfterWarmUp(TimeSeries series, const Run& run, double least_rise) {
  for (std::vector<float>* values : {&series.low, &series.mean})
    values->erase(values->begin(),
                  values->begin() + static_cast<ptrdiff_t>(std::min(run.warm_up, values->size())));
  Trend trend = DetectTrend(
      series, {run.bucket_us, run.exited, run.work_end - std::min(run.work_end, run.warm_up)}, least_rise);
  if (trend.verdict != Trend::kGrowing) return trend;
  trend.first += run.warm_up;
  trend.end += run.warm_up;
  return trend;
}

}  // namespace

Trend DetectTrend(const TimeSeries& series, const Run& run, double least_rise) {
  if (run.warm_up != 0) return DetectAfterWarmUp(series, run, least_rise);
  const double bucket_seconds = static_cast<double>(run.bucket_us) / 1e6;
  const size_t buckets = std::min(series.low.size(), series.mean.size());
  const Values low(series.low.data(), buckets);
  const Values mean(series.mean.data(), buckets);

  // Figures that are few, or that ended long ago, do not say what happens now.
  const auto known = [](float value) { return std::isfinite(value); };
  const auto known_count = static_cast<size_t>(std::count_if(low.begin(), low.end(), known));
  if (static_cast<double>(buckets) * bucket_seconds < kMinRunSeconds || known_count < kMinValues ||
      static_cast<double>(known_count) * bucket_seconds < kMinRunSeconds / 2 ||
      std::none_of(low.end() - static_cast<ptrdiff_t>(buckets / 4), low.end(), known))
    return {};
  if (IsFlat(low, mean, least_rise)) return {.verdict = Trend::kNotGrowing};

  // The work ended where this series or the whole process began to clean up, or else with the run.
  const size_t own_end = run.exited ? BeforeCleanUp(Blocks(low, 1, /*lowest=*/true), buckets) : buckets;
  const size_t work_end = run.work_end > buckets / 2 ? std::min(run.work_end, own_end) : own_end;
  size_t tried = 0;
  for (const size_t end : {work_end, own_end, buckets}) {
    if (std::exchange(tried, end) == end) continue;
    if (const auto rise = FindInAnyView(low.first(end), mean.first(end), bucket_seconds, least_rise)) {
      const auto first = static_cast<size_t>(std::max(rise->first, 0.0));
      return {Trend::kGrowing, rise->per_bucket / bucket_seconds, first, end};
    }
  }
  return {.verdict = Trend::kNotGrowing};
}

size_t EndOfWork(const TimeSeries& handles) {
  const View lows = Blocks(handles.low, 1, /*lowest=*/true);
  if (lows.empty()) return 0;
  const auto buckets = static_cast<double>(handles.low.size());
  // Back from a point, for as long as releases follow one another closely and nothing is made.
  const auto start_of_fall = [&](size_t top) {
    for (size_t i = top; i > 0 && lows[i - 1].value >= lows[i].value; --i) {
      if (lows[top].time - lows[i].time > buckets / 12 || lows[i - 1].time < buckets * 2 / 3) break;
      if (lows[i - 1].value > lows[i].value) top = i - 1;
    }
    return top;
  };
  const size_t last = start_of_fall(lows.size() - 1);
  // A longer pause is part of the clean-up too, if half of everything was released just before it.
  const auto idle = [&](size_t i) {
    return lows[i - 1].value == lows[i].value &&
           handles.mean[static_cast<size_t>(lows[i].time)] == lows[i].value;
  };
  size_t pause = last;
  while (pause > 0 && idle(pause)) --pause;
  const size_t earlier = start_of_fall(pause);
  const double released = lows[earlier].value - lows[pause].value;
  const bool released_half = released >= std::max(lows[pause].value, kMinCleanUp);
  return static_cast<size_t>(
             lows[released_half && lows[pause].time >= buckets * 3 / 4 ? earlier : last].time) +
         1;
}

TimeSeries SizeOfOnlyBuffer(const TimeSeries& count, const TimeSeries& bytes) {
  const auto several = [](float handles) { return handles > 1; };
  if (count.mean.size() != bytes.mean.size() || std::any_of(count.mean.begin(), count.mean.end(), several))
    return {};
  TimeSeries size = bytes;
  for (size_t i = 0; i < size.mean.size(); ++i) {
    if (!(count.mean[i] > 0) || bytes.low[i] > 0) continue;
    // Rounding in the quotient must not look like a change.
    const float quotient = std::round(bytes.mean[i] / count.mean[i]);
    const bool same = i > 0 && std::abs(quotient - size.low[i - 1]) < quotient * 1e-5F;
    size.low[i] = size.mean[i] = same ? size.low[i - 1] : quotient;
  }
  return size;
}

TimeSeries WithoutCopying(const TimeSeries& bytes) {
  TimeSeries plain = bytes;
  const std::vector<float>& low = bytes.low;
  bool found = false;
  for (size_t first = 1, end = 0; first < low.size(); first = end) {
    for (end = first + 1; end < low.size() && low[end] == low[first];) ++end;
    if (end == low.size()) break;
    const float before = low[first - 1], after = low[end];
    if (!(before > 0 && after > before && std::abs((before + after) / low[first] - 1) < 0.01)) continue;
    for (size_t bucket = first; bucket < end; ++bucket) plain.low[bucket] = plain.mean[bucket] = after;
    found = true;
  }
  return found ? plain : TimeSeries();
}

}  // namespace cudaledger::analyzer
