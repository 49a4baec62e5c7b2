// The growth verdict on a few exact series.
#include "analyzer/growth/trend.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "analyzer/model/group.h"

namespace cudaledger::analyzer {
namespace {

constexpr cudaledger::analyzer::Run kKilled = {.bucket_us = 100'000};
constexpr cudaledger::analyzer::Run kExited = {.bucket_us = 100'000, .exited = true};

TimeSeries Plot(int buckets, const std::function<double(int)>& value) {
  TimeSeries series;
  for (int bucket = 0; bucket < buckets; ++bucket) series.low.push_back(static_cast<float>(value(bucket)));
  series.mean = series.low;
  return series;
}

double Line(int bucket) { return 10.0 * bucket; }

TEST(Verdict, NeedsFourSeconds) {
  EXPECT_EQ(DetectTrend({}, kKilled, 4).verdict, Trend::kTooShort);
  EXPECT_EQ(DetectTrend(Plot(39, Line), kKilled, 4).verdict, Trend::kTooShort);
  EXPECT_EQ(DetectTrend(Plot(48, Line), kKilled, 4).verdict, Trend::kGrowing);
  EXPECT_EQ(DetectTrend(Plot(48, [](int) { return 7; }), kKilled, 4).verdict, Trend::kNotGrowing);
}

TEST(Verdict, MissingFiguresAreNeverFlat) {
  EXPECT_EQ(DetectTrend(Plot(60, [](int) { return kMissing; }), kKilled, 4).verdict, Trend::kTooShort);
  EXPECT_EQ(DetectTrend(Plot(60, [](int i) { return i < 30 ? 7 : kMissing; }), kKilled, 4).verdict,
            Trend::kTooShort);
  EXPECT_EQ(DetectTrend(Plot(60, [](int i) { return i % 5 == 0 ? kMissing : Line(i); }), kKilled, 4).verdict,
            Trend::kGrowing);
}

TEST(Verdict, IgnoresARiseBelowTheLeast) {
  EXPECT_EQ(DetectTrend(Plot(60, Line), kKilled, 600).verdict, Trend::kNotGrowing);
}

TEST(Verdict, RateLeavesOutTheStartUp) {
  const Trend trend =
      DetectTrend(Plot(60, [](int i) { return 1e4 * std::min(i, 15) + Line(i); }), kKilled, 4);
  ASSERT_EQ(trend.verdict, Trend::kGrowing);
  EXPECT_DOUBLE_EQ(trend.per_second, 100);
  EXPECT_EQ(trend.first, 15);
  EXPECT_EQ(trend.end, 60);
}

TEST(Verdict, FindsWhereALateLeakBegan) {
  const Trend trend = DetectTrend(Plot(90, [](int i) { return std::max(0.0, Line(i - 60)); }), kKilled, 4);
  ASSERT_EQ(trend.verdict, Trend::kGrowing);
  EXPECT_DOUBLE_EQ(trend.per_second, 100);
  EXPECT_EQ(trend.first, 60);
}

TEST(Verdict, RateOfRareStepsIsFromStepToStep) {
  const Trend trend = DetectTrend(Plot(58, [](int i) { return (i + 5) / 10; }), kKilled, 4);
  ASSERT_EQ(trend.verdict, Trend::kGrowing);
  EXPECT_DOUBLE_EQ(trend.per_second, 1);
}

TEST(Verdict, OnlyAProcessThatExitedHasAFinalCleanUp) {
  const TimeSeries series = Plot(70, [](int i) { return i < 60 ? Line(i) : std::max(0, 150 * (63 - i)); });
  EXPECT_EQ(DetectTrend(series, kKilled, 4).verdict, Trend::kNotGrowing);
  const Trend trend = DetectTrend(series, kExited, 4);
  EXPECT_EQ(trend.verdict, Trend::kGrowing);
  EXPECT_EQ(trend.end, 60);
}

TEST(Verdict, LeakThatEndsWhenTheProcessBeginsToCleanUp) {
  const TimeSeries leak = Plot(60, [](int i) { return Line(std::min(i, 44)); });
  const TimeSeries handles =
      Plot(60, [](int i) { return Line(std::min(i, 44)) + std::min(100, 6 * (61 - i)); });
  EXPECT_EQ(DetectTrend(leak, kExited, 4).verdict, Trend::kNotGrowing);
  ASSERT_EQ(EndOfWork(handles), 45);
  EXPECT_EQ(DetectTrend(leak, {kExited.bucket_us, true, 45}, 4).verdict, Trend::kGrowing);
  // Before a long pause, only a late release of half of everything is the clean-up.
  EXPECT_EQ(EndOfWork(Plot(60, [](int i) { return i < 45 ? 100 : 50; })), 45U);
  EXPECT_EQ(EndOfWork(Plot(60, [](int i) { return i < 40 ? 100 : 50; })), 60U);
  EXPECT_EQ(EndOfWork(Plot(60, [](int i) { return i < 45 ? 2 : 1; })), 60U);
  TimeSeries busy = Plot(60, [](int i) { return i < 45 ? 100 : 50; });
  for (float& mean : busy.mean) mean += 0.5F;
  EXPECT_EQ(EndOfWork(busy), 60U);
  EXPECT_EQ(EndOfWork(Plot(60, [](int i) { return i < 45 ? 100 : 60; })), 60);
}

TEST(Verdict, FourStepsAreEnoughOnlyIfRegularAndAfterTheStartUp) {
  const auto steps = [](std::vector<int> times) {
    return Plot(80, [&](int i) {
      return std::count_if(times.begin(), times.end(), [&](int at) { return at <= i; });
    });
  };
  EXPECT_EQ(DetectTrend(steps({20, 42, 58, 75}), kKilled, 3).verdict, Trend::kGrowing);
  EXPECT_EQ(DetectTrend(steps({2, 26, 50, 75}), kKilled, 3).verdict, Trend::kNotGrowing);
  EXPECT_EQ(DetectTrend(steps({20, 30, 60, 75}), kKilled, 3).verdict, Trend::kNotGrowing);
  EXPECT_EQ(DetectTrend(steps({25, 50, 75}), kKilled, 3).verdict, Trend::kNotGrowing);
}

TEST(Verdict, SizeOfABufferThatIsOftenAbsent) {
  TimeSeries count = Plot(60, [](int i) { return (i * 7 % 10) / 10.0; });
  TimeSeries rising = Plot(60, [&](int i) { return count.mean[i] * (1000 + Line(i)); });
  TimeSeries level = Plot(60, [&](int i) { return count.mean[i] * 1000.0; });
  count.low = rising.low = level.low = std::vector<float>(60);
  EXPECT_EQ(DetectTrend(SizeOfOnlyBuffer(count, rising), kKilled, 1).verdict, Trend::kGrowing);
  EXPECT_EQ(DetectTrend(SizeOfOnlyBuffer(count, level), kKilled, 1).verdict, Trend::kNotGrowing);
  count.mean[7] = 1.5;
  EXPECT_TRUE(SizeOfOnlyBuffer(count, rising).mean.empty());
}

TEST(Verdict, BufferThatDoublesAndIsSlowToCopy) {
  TimeSeries bytes = Plot(70, [](int i) { return std::exp2(std::floor(std::log2(i + 1))); });
  EXPECT_TRUE(WithoutCopying(bytes).low.empty());
  bytes.low[63] = bytes.mean[63] = 32 + 64;
  EXPECT_EQ(DetectTrend(bytes, kKilled, 1).verdict, Trend::kNotGrowing);
  EXPECT_EQ(DetectTrend(WithoutCopying(bytes), kKilled, 1).verdict, Trend::kGrowing);
}

TEST(Verdict, LastToothOfASawtoothIsNoCleanUp) {
  EXPECT_EQ(DetectTrend(Plot(63, [](int i) { return Line(i % 30); }), kExited, 4).verdict,
            Trend::kNotGrowing);
}

TEST(Verdict, ShortRiseAfterASlowStartIsNotGrowth) {
  EXPECT_EQ(DetectTrend(Plot(48, [](int i) { return std::max(0.0, Line(i - 29)); }), kExited, 4).verdict,
            Trend::kNotGrowing);
}

TEST(Verdict, MeanShowsABufferThatIsAbsentInEverySpan) {
  TimeSeries series = Plot(60, Line);
  series.low.assign(60, 0);
  EXPECT_EQ(DetectTrend(series, kKilled, 4).verdict, Trend::kGrowing);
}

}  // namespace
}  // namespace cudaledger::analyzer
