#include "analyzer/history/trend_rise.h"

#include <algorithm>
#include <cmath>

#include "absl/container/inlined_vector.h"

namespace cudaledger::trend {
namespace {

using Points = std::span<const Point>;

// Where the stretches that are tried begin, as shares of the run. Each ends with the run.
constexpr double kStarts[] = {0, 0.06, 0.125, 0.25, 0.375, 0.5, 0.625, 0.72, 0.8};
constexpr double kStartUpSeconds = 2.5;
// Until then, uneven steps may be a framework that loads its parts as they are first used.
constexpr double kYoungSeconds = 30;
constexpr double kShortestRiseSeconds = 2;
constexpr double kShortestRiseShare = 1.0 / 6;
constexpr int kLeastMoments = 5;

// The deepest fall that ends after the time `from`.
double DeepestFall(Points points, double from) {
  double peak = -HUGE_VAL;
  double deepest = 0;
  for (const Point& point : points) {
    peak = point.time < from ? point.value : std::max(peak, point.value);
    deepest = std::max(deepest, peak - point.value);
  }
  return deepest;
}

// Student's t for the gains between the points, against what a random walk reaches once in 100,000 times.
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
  const double critical = std::sqrt((gains - 1) * std::expm1(19 / (gains - 1.4)));
  return rate * std::sqrt(duration) > critical * std::sqrt(variance);
}

// The level that was never given back, as the points at which it rose; the first is where it began.
class Floor {
 public:
  explicit Floor(Points points) : end_(points.back().time) {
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

// How the steps after `base` lie in time.
struct Rhythm {
  Rhythm(const Floor& floor, size_t base) : length(floor.end() - floor[base + 1].time) {
    const double rise = floor.RiseAfter(base);
    Point moment = {-HUGE_VAL, floor[base].value};
    Point mark = floor[base + 1];
    double squares = 0;
    for (size_t step = base + 1; step <= floor.steps(); ++step) {
      const Point& point = floor[step];
      squares += floor.Size(step) * floor.Size(step);
      if (point.value - moment.value >= rise / 20 && point.time - moment.time >= length / 12) {
        ++moments;
        moment = point;
      } else if (point.time - moment.time < length / 24) {
        moment.value = point.value;
      }
      if (point.value - mark.value < rise / 40) continue;
      const double pause = point.time - mark.time;
      second_pause = std::max(second_pause, std::min(pause, longest_pause));
      longest_pause = std::max(longest_pause, pause);
      shortest_pause = std::min(shortest_pause, pause);
      mark = point;
    }
    quiet = floor.end() - mark.time;
    equal_steps = rise * rise / squares;
  }

  double length;    // From the first step to the end.
  int moments = 0;  // Well apart, and each with a fair share of the rise.
  double longest_pause = 0;
  double second_pause = 0;
  double shortest_pause = HUGE_VAL;
  double quiet;        // The pause at the end.
  double equal_steps;  // The number of steps, discounted as far as a few large ones dominate.
};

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

bool LastsLongEnough(const Floor& floor, size_t base, const Scale& scale) {
  const double duration = floor[floor.steps()].time - floor[base + 1].time + 1;
  return duration * scale.span_seconds > kShortestRiseSeconds &&
         duration >= kShortestRiseShare * scale.length;
}

// A buffer that is enlarged by a fixed factor takes few steps, and may wait ever longer for the next.
bool Multiplies(const Floor& floor) {
  const size_t last = floor.steps();
  if (last < kLeastMoments) return false;
  const double factor = floor.Size(last) / floor.Size(last - 1);
  for (size_t step = last - 2; step < last; ++step)
    if (std::abs(floor.Size(step) / floor.Size(step - 1) / factor - 1) > 0.05) return false;
  return factor > 1.2 && floor.end() - floor[last].time <= std::min(factor, 2.0) * (floor.Gap(last) + 1);
}

bool KeepsRising(const Floor& floor, size_t base, const Scale& scale, bool beats_chance) {
  const Rhythm rhythm(floor, base);
  if (rhythm.moments < (beats_chance ? kLeastMoments - 1 : kLeastMoments)) return false;
  // One long pause separates two events. Pauses that recur are the rhythm of one leak.
  if (rhythm.longest_pause > std::max(rhythm.length / 5, 3 * rhythm.second_pause)) return false;
  const double patience = std::clamp(1.5 * rhythm.longest_pause, rhythm.length / 7, scale.length / 3);
  if (rhythm.quiet > patience) return false;

  if (!beats_chance && scale.length * scale.span_seconds < kYoungSeconds && rhythm.equal_steps < 7) {
    const bool regular = rhythm.longest_pause <= 1.3 * rhythm.shortest_pause + 1 &&
                         rhythm.equal_steps > 0.9 * static_cast<double>(floor.steps() - base);
    if (!regular) return false;
  }

  // A cache fills ever more slowly. Only a long straight line is excused from what came before it.
  const double recent = floor.RateSince(floor.end() - std::max(rhythm.length / 3, patience + 1));
  const double overall = floor.RiseAfter(base) / (rhythm.length + 1);
  if (beats_chance && rhythm.length >= 0.3 * scale.length && recent >= 0.85 * overall) return true;
  const double started = std::clamp(kStartUpSeconds / scale.span_seconds, scale.length / 8, scale.length / 2);
  return recent >= 0.3 * std::max(overall, floor.RateSince(started));
}

}  // namespace

std::optional<Rise> FindRise(Points points, const Scale& scale, bool exact) {
  if (points.size() < kLeastMoments) return std::nullopt;
  // A start-up may free what it needed for a moment.
  const double settled = std::clamp(2 / scale.span_seconds, scale.length / 5, scale.length / 3);
  const double fall = DeepestFall(points, settled);
  const double least = std::max(scale.least_rise, 3 * fall);
  const auto lower = [](const Point& a, const Point& b) { return a.value < b.value; };
  if (points.back().value - std::min_element(points.begin(), points.end(), lower)->value < least)
    return std::nullopt;

  const Floor floor(points);
  size_t first = 0;
  for (const double start : kStarts) {
    while (first + 1 < points.size() && points[first].time < start * scale.length) ++first;
    const size_t base = floor.StepAt(points[first].time);
    const double rise = floor.RiseAfter(base);
    if (rise < least || base + kLeastMoments - 1 > floor.steps() || !LastsLongEnough(floor, base, scale))
      break;

    const bool never_fell = exact && rise >= 12 * fall;
    if (never_fell && Multiplies(floor)) return Measure(floor, base);
    const bool beats_chance = BeatsChance(points.subspan(first), scale.quantum);
    if ((never_fell || beats_chance) && KeepsRising(floor, base, scale, beats_chance))
      return Measure(floor, base);
  }
  return std::nullopt;
}

}  // namespace cudaledger::trend
