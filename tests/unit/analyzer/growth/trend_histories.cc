// The growth verdict on seeded, noisy histories. --gtest_random_seed=N plays others.
#include <gtest/gtest.h>

#include <cstdio>

#include "analyzer/ledger/history.h"
#include "preload/monitor/accumulator.h"
#include "tests/unit/analyzer/fixtures/sample_history.h"
#include "tests/unit/analyzer/fixtures/sample_ledger.h"
#include "tests/unit/analyzer/growth/trend_runs.h"

namespace cudaledger::analyzer::testing {
namespace {

constexpr double kMinRise = 4;

uint64_t Seed() { return static_cast<uint64_t>(::testing::GTEST_FLAG(random_seed)); }

format::TimeScale ScaleOf(const RandomRun& run) {
  return format::TimeScale::At(static_cast<uint64_t>(run.seconds() * 1e6));
}

// Through the preload's accumulator and the analyzer's reader.
TimeSeries Recorded(const RandomRun& run, const Shape& shape, Dice& dice) {
  LedgerBuilder builder;
  const format::SiteId site = builder.Site("device_memory", {});
  HistoryScript script;
  script.sites[site] = [level = run.Site(shape)](double now) {
    const auto amount = static_cast<uint64_t>(level(now));
    return Held{amount, 0};
  };
  // Most samples of a long run would fall early in what ends up as its first bucket.
  const double begin = static_cast<double>(ScaleOf(run).bucket_us()) / 2e6;
  script.stopped = [&](double now) { return now < begin || run.SamplerIsStopped(now); };
  script.seed = static_cast<uint64_t>(dice.Between(0, 1e9));
  PlayHistory(builder.ledger, run.seconds(), script);
  return ReadHistory(builder.ledger).Site(site).count;
}

// Straight into the last buckets, which is a hundred times quicker. It takes the fewest samples that a bucket
// gets.
TimeSeries Sampled(const RandomRun& run, const Shape& shape, Dice& dice) {
  const format::TimeScale scale = ScaleOf(run);
  const double bucket_seconds = static_cast<double>(scale.bucket_us()) / 1e6;
  const auto level = run.Site(shape);
  TimeSeries series;
  double now = 0;
  for (uint32_t bucket = 1; bucket <= scale.buckets; ++bucket) {
    double low = HUGE_VAL;
    double sum = 0;
    int samples = 0;
    for (; now < bucket * bucket_seconds;
         now += bucket_seconds / preload::kSamplesPerBucket * dice.Between(0.5, 1.5)) {
      if (run.SamplerIsStopped(now)) continue;
      const double value = level(now);
      low = std::min(low, value);
      sum += value;
      ++samples;
    }
    series.low.push_back(samples > 0 ? static_cast<float>(low) : kMissing);
    series.mean.push_back(samples > 0 ? static_cast<float>(sum / samples) : kMissing);
  }
  return series;
}

Trend::Verdict VerdictOf(const TimeSeries& series, const RandomRun& run, const Shape& shape) {
  return DetectTrend(series, run.AsRun(shape, ScaleOf(run).bucket_us()), kMinRise).verdict;
}

int Total(const char* what, const std::map<std::string, int>& by_shape) {
  int total = 0;
  for (const auto& [name, count] : by_shape) {
    std::printf("%s: %d x %s\n", what, count, name.c_str());
    total += count;
  }
  return total;
}

TEST(Histories, AtLeast98PercentOfAThousandGrowingOnesAreFlagged) {
  Dice dice(Seed());
  std::map<std::string, int> missed;
  for (size_t history = 0; history < 1000; ++history) {
    const Shape& shape = GrowingShapes()[history % GrowingShapes().size()];
    const RandomRun run(dice);
    if (VerdictOf(Recorded(run, shape, dice), run, shape) != Trend::kGrowing) ++missed[shape.name];
  }
  EXPECT_LE(Total("missed", missed), 20);
}

TEST(Histories, AtMostOneOfAHundredHealthyRunsOfAThousandSitesHasAnAlarm) {
  Dice dice(Seed());
  std::map<std::string, int> alarms;
  int runs_with_alarm = 0;
  for (size_t number = 0; number < 100; ++number) {
    const RandomRun run(dice);
    bool alarm = false;
    for (size_t site = 0; site < 1000; ++site) {
      const Shape& shape = HealthyShapes()[(number + site) % HealthyShapes().size()];
      const auto play = site % 101 == 0 ? Recorded : Sampled;
      const Trend::Verdict verdict = VerdictOf(play(run, shape, dice), run, shape);
      ASSERT_NE(verdict, Trend::kTooShort) << shape.name << " over " << run.seconds() << " s";
      if (verdict != Trend::kGrowing) continue;
      alarm = true;
      ++alarms[shape.name];
    }
    runs_with_alarm += alarm ? 1 : 0;
  }
  Total("false alarm", alarms);
  EXPECT_LE(runs_with_alarm, 1);
}

}  // namespace
}  // namespace cudaledger::analyzer::testing
