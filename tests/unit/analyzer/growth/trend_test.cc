// The verdict on a gauge, for a few exact series.
#include "analyzer/growth/trend.h"

#include <gtest/gtest.h>

#include <functional>

namespace cudaledger::analyzer {
namespace {

// Each bucket is 0.1 s long, and the start-up takes 20.
Trend GaugeTrend(int buckets, const std::function<double(int)>& value, State state = State::kRunning,
                 double least = 4) {
  History history;
  history.bucket_us = 100'000;
  history.buckets = buckets;
  Process process;
  process.state = state;
  process.duration_us = history.latest_us = history.buckets * history.bucket_us;
  TimeSeries series;
  for (int bucket = 0; bucket < buckets; ++bucket) series.low.push_back(static_cast<float>(value(bucket)));
  series.mean = series.low;
  return DetectTrend(series, RunOf(history, process), least);
}

double Line(int bucket) { return 10.0 * bucket; }

TEST(Gauge, NeedsTimeAfterTheStartUp) {
  EXPECT_EQ(GaugeTrend(0, Line).verdict, Trend::kTooShort);
  EXPECT_EQ(GaugeTrend(24, Line).verdict, Trend::kTooShort);
  EXPECT_EQ(GaugeTrend(35, Line).verdict, Trend::kRose);
  EXPECT_EQ(GaugeTrend(48, Line).verdict, Trend::kGrowing);
  EXPECT_EQ(GaugeTrend(48, [](int) { return 7; }).verdict, Trend::kFlat);
}

TEST(Gauge, MissingValuesAreNeverFlat) {
  EXPECT_EQ(GaugeTrend(60, [](int) { return kMissing; }).verdict, Trend::kTooShort);
  EXPECT_EQ(GaugeTrend(60, [](int i) { return i < 30 ? 7 : kMissing; }).verdict, Trend::kTooShort);
  EXPECT_EQ(GaugeTrend(60, [](int i) { return i % 5 == 0 ? kMissing : Line(i); }).verdict, Trend::kGrowing);
}

TEST(Gauge, IgnoresARiseBelowTheLeast) {
  EXPECT_EQ(GaugeTrend(60, Line, State::kRunning, 600).verdict, Trend::kFlat);
}

TEST(Gauge, RateLeavesOutTheStartUp) {
  const Trend trend = GaugeTrend(60, [](int i) { return 1e4 * std::min(i, 15) + Line(i); });
  ASSERT_EQ(trend.verdict, Trend::kGrowing);
  EXPECT_NEAR(trend.per_second, 100, 1);
  EXPECT_EQ(trend.end, 60);
}

TEST(Gauge, FindsWhereALateLeakBegan) {
  const Trend trend = GaugeTrend(90, [](int i) { return std::max(0.0, Line(i - 60)); });
  ASSERT_EQ(trend.verdict, Trend::kGrowing);
  EXPECT_NEAR(trend.per_second, 100, 1);
  EXPECT_EQ(trend.first, 60);
}

TEST(Gauge, RateOfRareStepsIsFromStepToStep) {
  const Trend trend = GaugeTrend(94, [](int i) { return (i + 5) / 9 * 9; });
  ASSERT_EQ(trend.verdict, Trend::kGrowing);
  EXPECT_NEAR(trend.per_second, 10, 0.1);
}

TEST(Gauge, OnlyAProcessThatExitedHasAFinalCleanUp) {
  const auto tidied = [](int i) { return i < 60 ? Line(i) : std::max(0, 150 * (63 - i)); };
  EXPECT_EQ(GaugeTrend(70, tidied).verdict, Trend::kFlat);
  const Trend trend = GaugeTrend(70, tidied, State::kExited);
  EXPECT_EQ(trend.verdict, Trend::kGrowing);
  EXPECT_EQ(trend.end, 60);
}

TEST(Gauge, TheLastToothOfASawtoothIsNoLeak) {
  EXPECT_EQ(GaugeTrend(
                94, [](int i) { return Line((i + 10) % 35); }, State::kExited)
                .verdict,
            Trend::kFlat);
}

TEST(Gauge, ALeakShowsUnderASawtooth) {
  EXPECT_EQ(GaugeTrend(90, [](int i) { return Line(i) + 20 * (i % 8); }).verdict, Trend::kGrowing);
}

TEST(Gauge, ACreepDoesNotProlongARiseThatStopped) {
  EXPECT_EQ(GaugeTrend(90, [](int i) { return Line(std::min(i, 60)) + 0.1 * i; }).verdict, Trend::kRose);
}

TEST(Gauge, ThreeStepsAreNoSteadyRise) {
  EXPECT_EQ(GaugeTrend(90, [](int i) { return (i - 10) / 25 * 100; }).verdict, Trend::kRose);
}

}  // namespace
}  // namespace cudaledger::analyzer
