// The one rule that decides whether something keeps growing. docs/growth.md explains it.
#pragma once

#include <cmath>
#include <span>

#include "analyzer/model/growth.h"
#include "format/history.h"

namespace cudaledger::analyzer {

// Gains that are closer than this are one moment.
inline constexpr double kMomentSeconds = format::kMomentUs / 1e6;
// Once is a lazy initialization, and twice may be two of them.
inline constexpr size_t kMinMoments = 3;
// A wait is too long once it is this many times the longest so far: for a release, or for the next gain.
inline constexpr double kPatience = 2;
// A part that is at least this share of its whole is no accident. Anything less may be noise.
inline constexpr double kClearShare = 0.25;
// A rise is looked at in this many parts, so that one long burst is not taken for many moments.
inline constexpr double kParts = 16;
// Most programs need this long to open their libraries, and a shorter climb may be just that.
inline constexpr double kMinStartUpSeconds = 2;
// A program that runs for longer usually starts for longer, too; but none needs more than the limit.
inline constexpr double kStartUpShare = 0.1;
inline constexpr double kMaxStartUpSeconds = 600;
// A library warms up a little at many times, and so does the host heap. This is more than either takes so.
inline constexpr double kMinKeptHandles = 32;
// PyTorch keeps the descriptors of this many convolution plans, and that is the largest such cache.
inline constexpr double kMinKeptDescriptors = 10'000;
inline constexpr double kMinKeptBytes = 32 << 20;

// The part of a run that is judged, in seconds since the ledger was opened.
struct Period {
  double start_up_end = 0;
  double end = 0;
};

// What a rise must have, beyond its moments.
struct Minimum {
  // One of the two must be exceeded.
  double count = 0;
  double bytes = 0;
  // For a sum or a gauge, where unrelated one-time costs add up to a few moments, only a steady rise counts.
  bool steady = false;
};

struct Judgement {
  Trend::Verdict verdict = Trend::kFlat;
  Evidence evidence = {};
  // If it is growing: the rate, and when the period or the series ended.
  Gain per_second = {};
  double end = HUGE_VAL;
};

// `gains` are in the order of time, and none of them is expected to be given back.
Judgement JudgeGains(std::span<const Gain> gains, const Period& period, const Minimum& minimum);

// A leak that was there from the start is judged without the start-up, but did not begin after it.
void AddLeadIn(std::span<const Gain> gains, Evidence& evidence);

}  // namespace cudaledger::analyzer
