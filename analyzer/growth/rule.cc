// Looks for gains that recur, have not stopped, and are not dying away.
#include "analyzer/growth/rule.h"

#include <algorithm>

namespace cudaledger::analyzer {
namespace {

using Gains = std::span<const Gain>;

Gain Sum(Gains gains) {
  Gain sum;
  for (const Gain& gain : gains) sum = {0, sum.count + gain.count, sum.bytes + gain.bytes};
  return sum;
}

Gains From(Gains gains, double seconds) {
  return {std::ranges::lower_bound(gains, seconds, {}, &Gain::seconds), gains.end()};
}

Gains Before(Gains gains, double seconds) { return gains.first(gains.size() - From(gains, seconds).size()); }

// Each moment has the time of its first gain.
std::vector<Gain> Moments(Gains gains, double width) {
  std::vector<Gain> moments;
  for (const Gain& gain : gains) {
    if (moments.empty() || gain.seconds - moments.back().seconds >= width) moments.push_back({gain.seconds});
    moments.back().count += gain.count;
    moments.back().bytes += gain.bytes;
  }
  return moments;
}

struct Pause {
  double seconds = 0;
  double end = 0;
};

Pause LongestPause(Gains gains) {
  Pause longest;
  for (size_t i = 1; i < gains.size(); ++i) {
    const double seconds = gains[i].seconds - gains[i - 1].seconds;
    if (seconds > longest.seconds) longest = {seconds, gains[i].seconds};
  }
  return longest;
}

// One large load among the moments must not pass for a steady rise, nor hide one.
Gain WithoutLargest(Gains moments) {
  Gain sum = Sum(moments);
  if (moments.empty()) return sum;
  sum.count -= std::ranges::max(moments, {}, &Gain::count).count;
  sum.bytes -= std::ranges::max(moments, {}, &Gain::bytes).bytes;
  return sum;
}

bool Exceeds(const Gain& gain, const Minimum& minimum) {
  return gain.count > minimum.count || gain.bytes > minimum.bytes;
}

bool KeepsUp(const Gain& later, const Gain& earlier, double share) {
  return (later.count > 0 && later.count >= share * earlier.count) ||
         (later.bytes > 0 && later.bytes >= share * earlier.bytes);
}

// The moments of `rise`, which is the end of `all`, if it is still going on; otherwise none.
std::vector<Gain> MomentsIfGrowing(Gains all, Gains rise, double pace, const Period& period,
                                   const Minimum& minimum) {
  const double first = rise.front().seconds;
  const double length = rise.back().seconds - first;
  const double rhythm = std::max(LongestPause(From(rise, period.start_up_end)).seconds, kMomentSeconds);
  if (period.end - rise.back().seconds > std::max(kPatience * rhythm, kClearShare * length)) return {};

  std::vector<Gain> moments =
      Moments(rise, std::max({kMomentSeconds, length / kParts, kClearShare * LongestPause(rise).seconds}));
  const bool from_start_up = first < period.start_up_end;
  if (moments.size() < kMinMoments + (from_start_up ? 1 : 0)) return {};

  // A cache or a high-water mark gains less and less. A leak's later half is either large beside all that the
  // site held before, or at least `pace` times its earlier half.
  const double middle = first + length / 2;
  const bool large = !minimum.steady && Exceeds(Sum(rise), minimum) &&
                     KeepsUp(Sum(From(all, middle)), Sum(Before(all, middle)), kClearShare);
  const Gains later = From(moments, middle);
  const bool steady = !from_start_up && length >= kMinStartUpSeconds && later.size() > kMinMoments &&
                      Exceeds(WithoutLargest(moments), minimum) &&
                      KeepsUp(WithoutLargest(later), WithoutLargest(Before(moments, middle)), pace);
  return large || steady ? moments : std::vector<Gain>();
}

// Over the later half, from the start of one moment to the start of the last.
Gain RateOf(Gains moments) {
  const Gains measured = moments.subspan((moments.size() - 1) / 2);
  const Gain sum = Sum(measured.first(measured.size() - 1));
  const double seconds = measured.back().seconds - measured.front().seconds;
  return {0, sum.count / seconds, sum.bytes / seconds};
}

Evidence EvidenceOf(Gains rise, const Period& period) {
  Evidence evidence;
  evidence.first_seconds = rise.front().seconds;
  evidence.last_seconds = rise.back().seconds;
  evidence.moments = Moments(rise, kMomentSeconds).size();
  evidence.repeated = evidence.moments >= kMinMoments;
  evidence.quiet =
      period.end - evidence.last_seconds >
      std::max(kPatience * kMomentSeconds, (evidence.last_seconds - evidence.first_seconds) / kParts);
  evidence.count = Sum(rise).count;
  evidence.bytes = Sum(rise).bytes;
  return evidence;
}

}  // namespace

void AddLeadIn(Gains gains, Evidence& evidence) {
  const Gains rise = From(gains, evidence.first_seconds);
  const double longest = kPatience * std::max(LongestPause(rise).seconds, kMomentSeconds);
  const size_t end = gains.size() - rise.size();
  size_t first = end;
  while (first > 0 && gains[first].seconds - gains[first - 1].seconds <= longest) --first;
  if (first == end) return;
  evidence.lead_in = Sum(gains.subspan(first, end - first));
  evidence.lead_in->seconds = gains[first].seconds;
  evidence.moments = Moments(gains.subspan(first), kMomentSeconds).size();
}

Judgement JudgeGains(Gains gains, const Period& period, const Minimum& minimum) {
  const Gains late = From(gains, period.start_up_end);
  if (late.empty()) return {};
  // Tries all that followed the start-up, then the whole run, and then what followed a long pause: a leak may
  // begin after days.
  std::vector<std::pair<Gains, double>> rises{{late, kClearShare}, {gains, kClearShare}};
  for (Pause pause = LongestPause(late);
       pause.seconds > std::max(late.back().seconds - pause.end, kMomentSeconds);
       pause = LongestPause(rises.back().first)) {
    rises.emplace_back(From(late, pause.end), kClearShare);
  }
  // A start-up may also have run long, and dwarf the leak. The later half by itself must then hardly slow
  // down.
  rises.emplace_back(From(late, (late.front().seconds + late.back().seconds) / 2), 1 - kClearShare);
  for (const auto& [rise, pace] : rises) {
    const std::vector<Gain> moments = MomentsIfGrowing(gains, rise, pace, period, minimum);
    if (!moments.empty()) return {Trend::kGrowing, EvidenceOf(rise, period), RateOf(moments)};
  }
  return Exceeds(Sum(late), minimum) ? Judgement{Trend::kRose, EvidenceOf(late, period)} : Judgement();
}

}  // namespace cudaledger::analyzer
