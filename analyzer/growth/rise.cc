// Tests whether a rise is large enough, lasts, and is still going on.
#include "analyzer/growth/rise.h"

#include <algorithm>
#include <cmath>

#include "absl/container/inlined_vector.h"

namespace cudaledger::analyzer::trend {
namespace {

using Points = std::span<const Point>;

// Where the stretches that are tried begin, as shares of the run. Each ends with the run.
constexpr double kStarts[] = {0, 0.06, 0.125, 0.25, 0.375, 0.5, 0.625, 0.72, 0.8};
constexpr double kStartUpSeconds = 2.5;
// Until then, uneven steps may be a framework that loads its parts as they are first used.
constexpr double kYoungSeconds = 30;
constexpr double kMinRiseSeconds = 2;
constexpr double kMinRiseShare = 1.0 / 6;
constexpr double kBurstSeconds = 0.25;
constexpr int kMinMoments = 5;

// The deepest fall after the time `from`, from a level that had held for `held` points.
double DeepestFall(Points points, double from, size_t held) {
  double peak = -HUGE_VAL;
  double deepest = 0;
  for (size_t end = held; end <= points.size(); ++end) {
    const Points last = points.subspan(end - held, held);
    const double level = std::min_element(last.begin(), last.end(), Lower)->value;
    peak = last.back().time < from ? level : std::max(peak, level);
    deepest = std::max(deepest, peak - last.back().value);
  }
  return deepest;
}

// Student's t for the gains between the points, against what a random walk reaches a few times in a million.
bool BeatsChance(Points points, double quantum) {
  const auto gains = static_cast<double>(points.size() - 1);
  if (gains < 4) return false;
  const double duration = points.back().time - points.front().time;
  const double rate = (points.back().value - points.front().value) / duration;
  double variance = gains * quantum * quantum / (6 * duration);
  for (size_t i = 1; i < points.size(); ++i) {
    const double time = points[i].time - points[i - 1].time;
    const double surprise = points[i].value - points[i - 1].value - rate * time;
    variance += surprise * surprise / time / (gains - 1);
  }
  const double critical = std::sqrt((gains - 1) * std::expm1(21 / (gains - 1.4)));
  return rate * std::sqrt(duration) > critical * std::sqrt(variance);
}

// The level that was never given back, as the points at which it rose; the first is where it began.
class Floor {
 public:
  // Nothing after the last point shows whether it is `noisy`, so then it counts only as far as the one
  // before.
  Floor(Points points, bool noisy) : end_(points.back().time) {
    if (noisy && Lower(points[points.size() - 2], points.back())) points = points.first(points.size() - 1);
    for (size_t i = points.size(); i-- > 0;) {
      if (steps_.empty() || points[i].value < steps_.back().value) steps_.push_back(points[i]);
      steps_.back().time = points[i].time;
    }
    std::reverse(steps_.begin(), steps_.end());
  }

  size_t steps() const { return steps_.size() - 1; }
  const Point& operator[](size_t step) const { return steps_[step]; }
  double Size(size_t step) const { return steps_[step].value - steps_[step - 1].value; }
  double Gap(size_t step) const { return steps_[step].time - steps_[step - 1].time; }
  double end() const { return end_; }

  size_t StepAt(double time) const {
    size_t step = steps();
    while (step > 0 && steps_[step].time > time) --step;
    return step;
  }
  double RiseAfter(size_t step) const { return steps_.back().value - steps_[step].value; }
  double RateSince(double time) const { return RiseAfter(StepAt(time)) / (end_ - time); }

 private:
  absl::InlinedVector<Point, 96> steps_;
  double end_;
};

// The number of separate times at which the floor rose after step `base`, each by a fair share of the whole.
// The first eighth of the run counts once.
int Moments(const Floor& floor, size_t base, const Scale& scale) {
  const double length = floor.end() - floor[base + 1].time;
  int moments = 0;
  Point moment = {-HUGE_VAL, floor[base].value};
  for (size_t step = base + 1; step <= floor.steps(); ++step) {
    const Point& point = floor[step];
    const double since = moments > 0 && point.time <= scale.length / 8 ? 0 : point.time - moment.time;
    if (since < length / 24) {
      moment.value = point.value;
    } else if (since >= length / 12 && point.value - moment.value >= floor.RiseAfter(base) / 20) {
      ++moments;
      moment = point;
    }
  }
  return moments;
}

// The times in which the floor gained less than `notable`.
struct Pauses {
  Pauses(const Floor& floor, size_t base, double notable) {
    size_t last = floor.steps();
    while (last > base + 1 && floor.RiseAfter(last - 1) < notable) --last;
    at_end = floor.end() - floor[last].time;
    Point mark = floor[base + 1];
    for (size_t step = base + 2; step <= last; ++step) {
      if (floor[step].value - mark.value < notable) continue;
      const double pause = floor[step].time - mark.time;
      second = std::max(second, std::min(pause, longest));
      longest = std::max(longest, pause);
      shortest = std::min(shortest, pause);
      mark = floor[step];
    }
  }

  double at_end;  // Not among the others.
  double longest = 0;
  double second = 0;
  double shortest = HUGE_VAL;
};

// Whether the steps are of one size, and come about as evenly as a busy machine allows.
bool IsRegular(const Floor& floor, size_t base, const Pauses& pauses) {
  for (size_t step = base + 2; step <= floor.steps(); ++step)
    if (std::abs(floor.Size(step) / floor.Size(base + 1) - 1) > 0.25) return false;
  return pauses.longest <= 2 * pauses.shortest;
}

// Whether the steps are more than the bursts of a start-up.
bool AreMany(const Floor& floor, size_t base, const Scale& scale) {
  Point burst = {-HUGE_VAL, 0};
  double squares = 0;
  for (size_t step = base + 1; step <= floor.steps(); ++step) {
    if ((floor[step].time - burst.time) * scale.bucket_seconds > kBurstSeconds) burst = {floor[step].time, 0};
    squares += floor.Size(step) * (floor.Size(step) + 2 * burst.value);
    burst.value += floor.Size(step);
  }
  // Their number if they are equal, and less as far as a few dominate.
  return floor.RiseAfter(base) * floor.RiseAfter(base) / squares >= 7;
}

// The rate is that of the later half, from step to step. What rose much faster before it was the start-up.
Rise Measure(const Floor& floor, size_t base) {
  const double last = floor[floor.steps()].time;
  const size_t middle = floor.StepAt((floor[base + 1].time + last) / 2);
  const double rate = floor.RiseAfter(middle) / (last - floor[middle].time);
  const auto too_steep = [&](size_t step) {
    return floor.RiseAfter(step) > 1.5 * rate * (last - floor[step + 1].time + floor.Gap(middle + 1));
  };
  while (base < middle && too_steep(base)) ++base;
  return {floor[base + 1].time - 1, rate};
}

bool LastsLongEnough(double buckets, const Scale& scale) {
  return buckets * scale.bucket_seconds > kMinRiseSeconds && buckets >= kMinRiseShare * scale.length;
}

// A buffer that is enlarged by a fixed factor takes few steps, and may wait ever longer for the next.
bool Multiplies(const Floor& floor, const Scale& scale) {
  const size_t last = floor.steps();
  if (last < kMinMoments || !LastsLongEnough(floor[last].time - floor[1].time + 1, scale)) return false;
  const double factor = floor.Size(last) / floor.Size(last - 1);
  for (size_t step = last - 2; step < last; ++step)
    if (std::abs(floor.Size(step) / floor.Size(step - 1) / factor - 1) > 0.05) return false;
  if (floor.Size(last) < floor.RiseAfter(floor.StepAt(scale.length / 2)) / 10) return false;
  if (floor.Gap(last) > 3 * floor.Gap(last - 1) + 1) return false;
  return factor > 1.2 && floor.end() - floor[last].time <= std::min(factor, 2.0) * (floor.Gap(last) + 1);
}

// A cache of random keys gains less and less in each part of the run. It takes many steps to be sure of that.
bool DiesAway(const Floor& floor, const Scale& scale) {
  constexpr int kParts = 3;
  const double part = 0.22 * floor.end();
  double gains[kParts];  // The latest first.
  for (int i = 0; i < kParts; ++i) {
    gains[i] = floor.RiseAfter(floor.StepAt(floor.end() - (i + 1) * part)) -
               floor.RiseAfter(floor.StepAt(floor.end() - i * part));
  }
  // A sharper drop than this is the end of a start-up.
  const auto eases = [&](int i) { return gains[i] <= 0.8 * gains[i + 1] && gains[i] >= gains[i + 1] / 8; };
  return gains[2] >= 20 * scale.quantum && eases(0) && eases(1) && gains[0] <= 0.45 * gains[2];
}

bool KeepsRising(const Floor& floor, size_t base, const Scale& scale, double fall, bool beats_chance) {
  const double length = floor.end() - floor[base + 1].time;
  const Pauses pauses(floor, base, std::max(floor.RiseAfter(base) / 40, 1.5 * fall));
  const bool regular = IsRegular(floor, base, pauses);
  // Four steps are enough if they are regular, and the first is not the start-up's.
  const bool plain =
      regular && fall == 0 && base == 0 && floor[1].time > scale.length / 10 && length > scale.length / 2;
  if (Moments(floor, base, scale) < (beats_chance || plain ? kMinMoments - 1 : kMinMoments)) return false;
  if (!LastsLongEnough(length - pauses.at_end + 1, scale)) return false;
  // One long pause separates two events. Pauses that recur are the rhythm of one leak.
  // A climb that is unbroken for most of the time has only stalled, as programs do on a busy device.
  const bool stalled = pauses.longest <= 0.4 * length && pauses.second <= length / 8;
  if (pauses.longest > std::max(length / 5, 3 * pauses.second) && !stalled) return false;
  const double patience = std::clamp(1.5 * pauses.longest, length / 7, scale.length / 5);
  if (pauses.at_end > patience) return false;
  const bool young = scale.length * scale.bucket_seconds < kYoungSeconds;
  if (young && !beats_chance && !regular && !AreMany(floor, base, scale)) return false;

  // A cache fills ever more slowly. Only a long straight line is excused from what came before it.
  const double recent = floor.RateSince(floor.end() - std::max(length / 3, patience + 1));
  const double overall = floor.RiseAfter(base) / (length + 1);
  if (beats_chance && length >= 0.3 * scale.length && recent >= 0.85 * overall) return true;
  const double started =
      std::clamp(kStartUpSeconds / scale.bucket_seconds, scale.length / 8, scale.length / 2);
  return recent >= 0.3 * std::max(overall, floor.RateSince(started));
}

}  // namespace

std::optional<Rise> FindRise(Points points, const Scale& scale, bool exact) {
  if (points.size() < kMinMoments) return std::nullopt;
  // A start-up may free what it needed for a moment.
  const double settled = std::clamp(2 / scale.bucket_seconds, scale.length / 5, scale.length / 3);
  const double fall = DeepestFall(points, settled, 1);
  const double least = std::max(scale.least_rise, 3 * fall);
  if (points.back().value - std::min_element(points.begin(), points.end(), Lower)->value < least)
    return std::nullopt;

  const Floor floor(points, exact && fall > 0);
  if (DiesAway(floor, scale)) return std::nullopt;
  const double lasting_fall = DeepestFall(points, settled, 3);
  size_t first = 0;
  for (const double start : kStarts) {
    while (first + 1 < points.size() && points[first].time < start * scale.length) ++first;
    size_t base = floor.StepAt(points[first].time);
    const double rise = floor.RiseAfter(base);
    if (rise < least || base + kMinMoments - 1 > floor.steps()) break;

    // A ramp at the start must not lend its weight to the noise that follows it.
    const double later_rise = floor.RiseAfter(floor.StepAt((floor[base + 1].time + floor.end()) / 2));
    if (later_rise < 3 * fall) continue;
    const bool never_fell = exact && later_rise >= std::max(7 * fall, 30 * lasting_fall);
    if (exact && fall == 0 && Multiplies(floor, scale)) return Measure(floor, base);
    const bool beats_chance =
        (never_fell || later_rise >= 0.38 * rise) && BeatsChance(points.subspan(first), scale.quantum);
    // Noise before the rise does not lengthen it.
    while (floor.RiseAfter(base + 1) > 0.99 * rise) ++base;
    if ((never_fell || beats_chance) && KeepsRising(floor, base, scale, fall, beats_chance))
      return Measure(floor, base);
  }
  return std::nullopt;
}

}  // namespace cudaledger::analyzer::trend
