// Turns the lows of a series into gains, as if it were a stack of handles that are released from the top.
#include "analyzer/growth/trend.h"

#include <algorithm>
#include <cmath>

namespace cudaledger::analyzer {
namespace {

// In time and value.
struct Level {
  double seconds;
  double value;
};
using Levels = std::span<const Level>;

std::vector<Level> LevelsOf(const TimeSeries& series, const Run& run, double end) {
  std::vector<Level> levels;
  for (size_t bucket = 0; bucket < series.low.size(); ++bucket) {
    const double seconds = static_cast<double>(bucket) * run.bucket_seconds;
    if (std::isfinite(series.low[bucket]) && seconds >= run.since && seconds < end)
      levels.push_back({seconds, series.low[bucket]});
  }
  return levels;
}

// How many levels came before a fall during the shutdown that gave back most of what lay above `base`.
size_t BeforeCleanUp(Levels levels, double base, const Run& run) {
  size_t peak = levels.size();
  for (size_t i = levels.size(); i-- > 0 && run.IsInShutdown(levels[i].seconds + run.bucket_seconds);) {
    if (peak == levels.size() || levels[i].value > levels[peak].value) peak = i;
  }
  const bool fell = peak != levels.size() && levels.back().value - base < (levels[peak].value - base) / 2;
  if (!fell) return levels.size();
  // A slow clean-up began earlier still.
  while (peak > levels.size() / 2 && levels[peak - 1].value > levels[peak].value) --peak;
  return peak + 1;
}

// The longest time for which the series stayed more than `noise` above a level that it then fell back to.
double LongestLife(Levels levels, double noise) {
  double longest = 0;
  for (size_t start = 0; start + 1 < levels.size(); ++start) {
    double highest = levels[start].value;
    size_t end = start + 1;
    for (; end < levels.size() && levels[end].value > levels[start].value; ++end)
      highest = std::max(highest, levels[end].value);
    if (end < levels.size() && highest - levels[start].value > noise)
      longest = std::max(longest, levels[end].seconds - levels[start + 1].seconds);
  }
  return longest;
}

// Later on, a bucket is too long to tell a first use from what else happened in it.
std::vector<double> FirstUses(const Process& process) {
  std::vector<double> times;
  for (const Site& site : process.sites) {
    if (!IsKeptForLibrarysOwnUse(site) || site.ages.live.empty() || site.ages.has_released) continue;
    const auto [first, last] = std::ranges::minmax(site.ages.live, {}, &Gain::seconds);
    if (last.seconds - first.seconds < kMomentSeconds && last.seconds < kClearShare * kMaxStartUpSeconds)
      times.push_back(first.seconds);
  }
  std::ranges::sort(times);
  return times;
}

}  // namespace

bool IsKeptForLibrarysOwnUse(const Site& site) {
  return !site.kind->Is(kSampled | kOnDevice | kOnHost) &&
         (!site.kind->Is(kBorrowed) || site.own_use != nullptr) &&
         (site.held_by.type == OwningLibrary::kCuda || site.held_by.type == OwningLibrary::kLibrary);
}

Run RunOf(const History& history, const Process& process) {
  Run run{Seconds(history.bucket_us)};
  run.exited = MayHaveCleanedUp(process);
  run.since = Seconds(process.since_us.value_or(0));
  // Sampling stops when exit is called.
  run.duration = Seconds(process.state == State::kRunning ? process.duration_us : history.latest_us);
  TimeSeries handles;
  for (const auto& [kind, series] : process.handles) AddTo(handles, series);

  const std::vector<Level> levels = LevelsOf(handles, run, run.duration);
  const size_t working = BeforeCleanUp(levels, 0, run);
  run.period.end = working == levels.size() ? run.duration : levels[working].seconds;
  run.work_end = history.buckets - (levels.size() - working);

  // The start-up is counted from when the first context has opened, which can take seconds.
  const auto first = std::ranges::find_if(handles.mean, [](float count) { return count > 0; });
  const double begin = first == handles.mean.end()
                           ? 0
                           : static_cast<double>(first - handles.mean.begin()) * run.bucket_seconds;
  run.period.start_up_end = process.since_us ? run.since
                                             : begin + std::clamp(kStartUpShare * run.duration,
                                                                  kMinStartUpSeconds, kMaxStartUpSeconds);
  run.first_uses = FirstUses(process);
  run.pools_warm = Seconds(process.pools_warm_us);
  if (const auto& search = process.search;
      search && search->python && search->trigger == format::Search::kExit)
    run.python_end = Seconds(search->time_us);
  run.too_short =
      history.buckets < kMinMoments ||
      run.duration < std::max(begin, run.since) + kMinStartUpSeconds + (kMinMoments - 1) * kMomentSeconds;
  return run;
}

Judgement JudgeSeries(const TimeSeries& series, const Run& run, const Minimum& minimum,
                      std::span<const double> ignored) {
  std::vector<Level> levels = LevelsOf(series, run, run.period.end);
  const auto first_late = std::ranges::lower_bound(levels, run.period.start_up_end, {}, &Level::seconds);
  // Values that ended long ago do not say what happens now.
  if (run.too_short || first_late == levels.end() ||
      levels.back().seconds < (1 - kClearShare) * run.period.end)
    return {Trend::kTooShort};
  const size_t start = std::max<size_t>(first_late - levels.begin(), 1) - 1;
  const double base = std::ranges::min(Levels(levels).subspan(start), {}, &Level::value).value;
  levels.resize(std::max(BeforeCleanUp(levels, base, run), start + 1));
  const double rise = levels.back().value - base;
  if (!(rise > minimum.bytes)) return {};

  // Steps are summed until they are large enough to see, so that a slight creep does not prolong a rise.
  const double step = kClearShare * rise / kParts;
  const double end = levels.back().seconds + run.bucket_seconds -
                     kPatience * LongestLife(Levels(levels).subspan(start), kClearShare * rise);
  for (size_t i = levels.size() - 1; i-- > 0;)
    levels[i].value = std::min(levels[i].value, levels[i + 1].value);
  std::vector<Gain> gains;
  // What was there at first is part of the start-up, even under --since.
  double reached = levels.front().value;
  if (reached > 0)
    gains.push_back(
        {std::min(levels.front().seconds, run.period.start_up_end - run.bucket_seconds), 0, reached});
  for (const Level& level : levels) {
    if (level.seconds < end && level.value - reached >= step)
      gains.push_back({level.seconds, 0, level.value - std::exchange(reached, level.value)});
  }
  // A step shows in the low of the bucket after its own.
  std::erase_if(gains, [&](const Gain& gain) {
    const auto next = std::ranges::lower_bound(ignored, gain.seconds - run.bucket_seconds - kMomentSeconds);
    return gain.seconds >= run.period.start_up_end && next != ignored.end() &&
           *next < gain.seconds + kMomentSeconds;
  });
  Judgement judgement = JudgeGains(gains, {run.period.start_up_end, end - run.bucket_seconds}, minimum);
  judgement.end = levels.back().seconds + run.bucket_seconds;
  return judgement;
}

Trend TrendOf(const Judgement& judgement, const Run& run) {
  if (judgement.verdict != Trend::kGrowing) return {judgement.verdict};
  const auto own_end = static_cast<size_t>(
      std::lround(std::min(judgement.end / run.bucket_seconds, double{format::kMaxPoints})));
  const size_t end = std::max<size_t>(std::min(run.work_end, own_end), 2);
  const double first = std::clamp(judgement.evidence.first_seconds / run.bucket_seconds - 1, 0.0,
                                  static_cast<double>(end - 2));
  return {Trend::kGrowing, judgement.per_second.bytes, static_cast<size_t>(std::lround(first)), end};
}

Trend DetectTrend(const TimeSeries& series, const Run& run, double least_rise) {
  return TrendOf(JudgeSeries(series, run, {HUGE_VAL, least_rise, /*steady=*/true}, run.first_uses), run);
}

}  // namespace cudaledger::analyzer
