// What the accumulator writes is what the reader gives back, at any length of run.
#include "analyzer/ledger/history.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "analyzer/ledger/writer.h"
#include "preload/monitor/site_history.h"
#include "tests/unit/analyzer/fixtures/sample_history.h"
#include "tests/unit/analyzer/fixtures/sample_ledger.h"

namespace cudaledger::analyzer {
namespace {

using format::Quantity;

constexpr double kHour = 3600;
constexpr double kDay = 24 * kHour;

class HistoryTest : public testing::Test {
 protected:
  format::SiteId Add(std::function<Held(double)> held, std::string_view kind = "device_memory") {
    const format::SiteId site = builder_.Site(kind, {});
    script_.sites[site] = std::move(held);
    return site;
  }
  History Play(double seconds) {
    PlayHistory(builder_.ledger, seconds, script_);
    const absl::StatusOr<Ledger> read = ReadBytes(Serialize(builder_.ledger));
    EXPECT_EQ(read->damage, "");
    return ReadHistory(*read);
  }
  size_t RecordsInUse() const {
    size_t records = 0;
    ForEachHistoryTable(builder_.ledger.history, [&](const auto& table) { records += table.slots.size(); });
    return records;
  }

  LedgerBuilder builder_;
  HistoryScript script_;
};

Held Buffers(double count) { return {static_cast<uint64_t>(count), static_cast<uint64_t>(count) * 256}; }

TEST_F(HistoryTest, ARampReadsBackAtEveryLength) {
  const format::SiteId site = Add([](double now) { return Buffers(1000 * now); });
  script_.gauges[{Quantity::kDeviceProcess, 1}] = [](double now) { return 1000 * now; };
  for (const double seconds : {2.4, 4.79, 4.8, 5.0, 61.0, kHour, 35 * kDay}) {
    const History history = Play(seconds);
    const double bucket = static_cast<double>(history.bucket_us) / 1e6;
    ASSERT_GE(history.buckets, 48U) << seconds;
    ASSERT_LT(history.buckets, 96U);
    EXPECT_NEAR(static_cast<double>(history.buckets) * bucket, seconds - bucket / 2, bucket * 0.51);
    EXPECT_NEAR(history.devices.at(1).process.latest, 1000 * seconds, 1);
    for (const TimeSeries& series : {history.Site(site).count, history.kinds.at({"device_memory", 0}).count,
                                     history.devices.at(1).process}) {
      ASSERT_EQ(series.mean.size(), history.buckets);
      for (size_t i = 0; i < history.buckets; ++i) {
        EXPECT_NEAR(series.mean[i] / 1000 / bucket, static_cast<double>(i) + 0.5, 0.25) << seconds;
        EXPECT_NEAR(series.low[i] / 1000 / bucket, static_cast<double>(i) + 0.18, 0.22) << seconds;
      }
    }
  }
}

TEST_F(HistoryTest, ASeriesThatStopsChangingIsNotWrittenAgain) {
  const format::SiteId site = Add([](double now) { return Buffers(std::min(10 * now, 30.0)); });
  const auto versions = [&] {
    uint32_t sum = 0;
    builder_.ledger.history.series.ForEach([&](uint32_t, const auto& series) { sum += series.version; });
    return sum;
  };
  Play(10);
  const uint32_t early = versions();
  const History history = Play(kDay);
  EXPECT_EQ(versions(), early);
  EXPECT_EQ(history.Site(site).count.low.front(), 0);
  EXPECT_EQ(history.Site(site).bytes.low[1], 30 * 256);
  EXPECT_EQ(history.Site(site).bytes.mean.back(), 30 * 256);
}

TEST_F(HistoryTest, SitesThatHoldOneAmountNeedNoSeries) {
  const format::SiteId idle = Add([](double) { return Held{}; });
  const format::SiteId kept = Add([](double now) { return Buffers(now > 20 ? 3 : 0); });
  const format::SiteId freed = Add([](double now) { return Buffers(now > 20 && now < 40 ? 1 : 0); });
  const History history = Play(60);
  builder_.ledger.history.series.ForEach(
      [](uint32_t, const format::Series& series) { EXPECT_GT(series.key.quantity, Quantity::kSiteBytes); });
  EXPECT_EQ(history.sites, (std::vector{kept, freed}));
  const auto at = [&](format::SiteId site, uint64_t second) {
    return history.Site(site).bytes.low.at(second * 1'000'000 / history.bucket_us);
  };
  EXPECT_EQ((std::vector{at(idle, 30), at(kept, 18), at(kept, 22), at(kept, 58)}),
            (std::vector<float>{0, 0, 768, 768}));
  EXPECT_EQ((std::vector{at(freed, 18), at(freed, 30), at(freed, 42)}), (std::vector<float>{0, 256, 0}));
}

TEST_F(HistoryTest, ASiteKeepsItsPastWhenItStartsToChange) {
  const format::SiteId grows = Add([](double now) { return Buffers(now < 10 ? 0 : std::max(now, 40.0)); });
  const format::SiteId returns = Add([](double now) { return Buffers(now < 10 || now > 40 ? 2 : 0); });
  const History history = Play(60);
  const auto at = [&](format::SiteId site, uint64_t second) {
    return history.Site(site).count.low.at(second * 1'000'000 / history.bucket_us);
  };
  EXPECT_EQ((std::vector{at(grows, 5), at(grows, 30)}), (std::vector<float>{0, 40}));
  EXPECT_NEAR(at(grows, 55), 54, 1);
  EXPECT_EQ((std::vector{at(returns, 5), at(returns, 30), at(returns, 50)}), (std::vector<float>{2, 0, 2}));
}

TEST_F(HistoryTest, SpansWithoutSamplesHaveNoFigures) {
  const format::SiteId site = Add([](double now) { return Buffers(now < 50 ? 5 : 9); });
  script_.gauges[{Quantity::kAvailable}] = [](double now) { return now < 50 ? 100 : 7; };
  script_.gauges[{Quantity::kDeviceUsed, 0}] = [](double now) {
    return now < 101 ? std::optional<uint64_t>(1) : std::nullopt;
  };
  script_.gauges[{Quantity::kDeviceProcess, 0}] = [](double) { return std::nullopt; };
  script_.stopped = [](double now) { return now > 3 && now < 99; };
  const History history = Play(120);
  for (const TimeSeries& series : {history.Site(site).count, history.available}) {
    for (size_t i = 0; i < history.buckets; ++i)
      EXPECT_EQ(std::isnan(series.mean[i]), i >= 2 && i < 61 + (std::isnan(series.mean[61]) ? 1U : 0U)) << i;
  }
  for (size_t i = 62; i < history.buckets; ++i) EXPECT_EQ(history.available.mean[i], 7);
  EXPECT_TRUE(std::isnan(history.devices.at(0).used.mean.back()));
  EXPECT_TRUE(std::isnan(history.devices.at(0).used.latest));
  EXPECT_TRUE(history.devices.at(0).process.mean.empty());
}

TEST_F(HistoryTest, ThirtyDaysTakeNoMoreRoomThanOneHour) {
  std::mt19937 random(1);
  Add([](double) { return Buffers(100); });
  Add([&](double) { return Buffers(static_cast<double>(50 + random() % 20)); });
  // Handles that live for a moment are caught far more often in the longer run.
  for (const unsigned one_in : {2, 10, 1000, 100'000})
    Add([&random, one_in](double) { return Buffers(random() % one_in == 0 ? 1 : 0); });
  script_.gauges[{Quantity::kResident}] = [&](double) { return random(); };
  script_.max_pause_us = 20'000'000;
  Play(kHour);
  const size_t bytes = Serialize(builder_.ledger).size();
  const size_t records = RecordsInUse();
  random.seed(1);
  EXPECT_GE(Play(30 * kDay).buckets, 48U);
  EXPECT_EQ(Serialize(builder_.ledger).size(), bytes);
  EXPECT_EQ(RecordsInUse(), records);
}

TEST_F(HistoryTest, PastTheLimitSitesAreUnknownButALargeLeakFindsRoom) {
  format::SiteId last = {};
  for (uint32_t i = 0; i < preload::SeriesAllowance::kMaxSites; ++i)
    last = Add([](double now) { return Held{now < 0.07 ? 1U : 2U, 0}; }, "event");
  const format::SiteId leak = Add([](double now) { return Buffers(now < 0.1 ? 0 : 1000 * now); });
  const History history = Play(0.3);
  EXPECT_FALSE(history.sites_complete);
  EXPECT_EQ(history.Site(format::SiteId{1}).count.low.back(), 2);
  EXPECT_TRUE(history.Site(last).count.low.empty());
  EXPECT_GT(history.Site(leak).count.low.back(), 200);
  EXPECT_EQ(history.kinds.at({"event", 0}).count.low.back(), 2 * preload::SeriesAllowance::kMaxSites);
}

TEST_F(HistoryTest, AWriteThatWasCutShortLeavesTheSpanBefore) {
  const format::SiteId site = Add([](double now) { return Buffers(100 * now); });
  const TimeSeries whole = Play(4.76).Site(site).count;
  const Records<format::LatestValue> clock = builder_.ledger.history.readings;
  // The series have moved on to the next level, and the process was killed before its clock did.
  Play(4.91);
  builder_.ledger.history.readings = clock;
  const TimeSeries ahead = ReadHistory(builder_.ledger).Site(site).count;
  ASSERT_EQ(ahead.mean.size(), whole.mean.size());
  for (size_t i = 0; i < whole.mean.size(); ++i) EXPECT_NEAR(ahead.mean[i], whole.mean[i], 5);
}

TEST_F(HistoryTest, ALedgerWithoutOneHasNoCurves) {
  const format::SiteId site = Add([](double) { return Buffers(1); });
  const History history = ReadHistory(builder_.ledger);
  EXPECT_EQ(history.buckets, 0U);
  EXPECT_TRUE(std::isnan(history.Site(site).count.latest));
}

}  // namespace
}  // namespace cudaledger::analyzer
