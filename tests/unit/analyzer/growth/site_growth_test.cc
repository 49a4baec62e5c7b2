// Which sites grow, by themselves or as sums, and how they are ranked.
#include <gmock/gmock.h>

#include <cmath>
#include <csignal>

#include "analyzer/compare/diff.h"
#include "analyzer/growth/forecast.h"
#include "analyzer/render/json/json.h"
#include "analyzer/render/text/text.h"
#include "config/settings.h"
#include "tests/unit/analyzer/fixtures/simulated_run.h"

namespace cudaledger::analyzer {
namespace {

using format::Quantity;
using testing::HasSubstr;
using Growths = PlayedRun;

TEST_F(Growths, ASmallLeakRanksAboveLargeWeights) {
  Holding(
      "device_memory", Line(1), [](double) { return 50; }, 400 * kMiB);
  Holding("event", Line(2), [](double time) { return time / 360; });
  const Process& process = Play(20 * kHour);
  ASSERT_EQ(process.findings.size(), 2U);
  EXPECT_EQ(process.findings[0].totals.count, 200U);
  EXPECT_NEAR(process.findings[0].growth.count_per_second * kHour, 10, 1);
  EXPECT_EQ(process.findings[1].growth.verdict, Trend::kFlat);
  EXPECT_THAT(Rendered(ledger, RenderText), HasSubstr("GROWING  200 events, +10 per hour"));
}

TEST_F(Growths, ACleanUpAfterCtrlCDoesNotHideGrowth) {
  ledger.state = State::kDied;
  ledger.header.status.code.Set(SIGINT);
  Holding(
      "device_memory", Line(1), [](double time) { return time < 55 ? time * 10 : 0; }, kMiB);
  const Process& process = Play(60);
  ASSERT_EQ(process.findings.size(), 1U);
  EXPECT_NEAR(static_cast<double>(process.findings[0].growth.count_reached), 550, 15);
}

TEST_F(Growths, ASlowShutdownDoesNotHideWhatGrewBeforeIt) {
  ledger.state = State::kExited;
  Holding(
      "device_memory", Line(1), [](double time) { return time < 48 ? 100 : 0; }, kMiB);
  Gauge(Quantity::kDescriptors, -1, [](double time) { return std::min(time, 48.0) * 10; });
  EXPECT_EQ(Play(60).diagnosis.causes.front().type, Cause::kDescriptors);
}

TEST_F(Growths, OneLateReleaseIsNoShutdown) {
  ledger.state = State::kExited;
  Holding(
      "device_memory", Line(1), [](double time) { return time < 48 ? 100 : 99; }, kMiB);
  Holding(
      "device_memory", Line(2), [](double time) { return std::min(time, 45.0); }, kMiB);
  EXPECT_FALSE(Play(60).diagnosis.IsGrowth());
}

TEST_F(Growths, TheForecastCountsWhatTheDriverRoundsUp) {
  for (const auto& [asked, taken] : {std::pair(4.0, 512.0), {2 * kMiB, 2 * kMiB}, {2 * kMiB + 1, 4 * kMiB}}) {
    const format::SiteId site = Holding(
        "device_memory", Line(1, script_.sites.size()), [](double time) { return time; }, asked);
    const Process& process = Play(600);
    const auto found =
        std::ranges::find(process.sites, std::vector{site}, &cudaledger::analyzer::Site::records);
    ASSERT_NE(found, process.sites.end());
    EXPECT_NEAR(RateOf(*found->kind, found->totals, found->growth).device / taken, 1, 0.05);
  }
}

TEST_F(Growths, ACacheThatGrowsOnItsFrameworksThreadIsNamed) {
  const format::StackId backward = NamedStack({"@/torch/lib/libc10_cuda.so", "/lib/libc.so.6"});
  Holding(
      "device_memory", backward, [](double time) { return time; }, 2 * kMiB);
  Play(60);
  const std::string text = Rendered(ledger, RenderText);
  EXPECT_THAT(text, HasSubstr("on one of torch's own threads"));
  EXPECT_THAT(text, HasSubstr("Kept by PyTorch allocator"));
}

TEST_F(Growths, PyTorchsPoolOfStreamsDoesNotGrowHoweverSlowlyItIsMade) {
  const auto made = [](double time) { return std::clamp((time - 16) * 32, 0.0, 128.0); };
  Holding("stream", NamedStack({"@/torch/lib/libc10_cuda.so", "/app"}), made);
  Holding("stream", NamedStack({"@/torch/lib/libtorch_cuda.so", "/app"}), made);
  const Process& process = Play(20);
  ASSERT_EQ(process.findings.size(), 1U);
  EXPECT_EQ(process.MainSite(process.findings[0]).stack.frames[0]->module->name(), "libtorch_cuda.so");
  EXPECT_THAT(process.risen, testing::IsEmpty());
}

TEST_F(Growths, AShortRunHasNoVerdict) {
  Holding("event", Line(2), [](double time) { return time * 100; });
  EXPECT_EQ(Play(0.8).sites.at(0).growth.verdict, Trend::kTooShort);
  EXPECT_THAT(Rendered(ledger, RenderText), HasSubstr("too short to tell"));
  EXPECT_THAT(Rendered(ledger, RenderJson), HasSubstr(R"("growing":null)"));
}

TEST_F(Growths, OneLineThroughAThousandStacksIsOneFinding) {
  Holding(
      "device_memory", Line(1, 5000), [](double) { return 50; }, 4 * kMiB);
  for (int stack = 0; stack < 1000; ++stack)
    Holding(
        "device_memory", Line(1, 10 + stack), [=](double time) { return time > stack * 0.06; }, 512);
  const Process& process = Play(60);
  ASSERT_EQ(process.findings.size(), 2U);
  EXPECT_EQ(process.findings[0].sites.size(), 1000U);
  EXPECT_EQ(process.findings[0].growth.basis, Growth::kLine);
  EXPECT_NEAR(process.findings[0].growth.count_per_second, 1 / 0.06, 2);
  EXPECT_FALSE(process.findings[1].growth.growing());
}

TEST_F(Growths, AQueueFilledThroughEverNewStacksDoesNotGrow) {
  for (int stack = 0; stack < 1000; ++stack) {
    const double start = stack * 0.06;
    Holding(
        "device_memory", Line(1, 10 + stack), [=](double time) { return time > start && time < start + 15; },
        512);
  }
  const Process& process = Play(60);
  EXPECT_EQ(process.sites.size(), 249U);
  EXPECT_FALSE(process.diagnosis.IsGrowth());
}

TEST_F(Growths, ReplacingACachesEntriesFromAnotherLineIsNotGrowth) {
  Holding(
      "device_memory", Line(1), [](double time) { return 1000 - std::floor(time * 10); }, 512);
  Holding(
      "device_memory", Line(2), [](double time) { return time * 10; }, 512);
  EXPECT_FALSE(Play(60).diagnosis.IsGrowth());
}

TEST_F(Growths, ALeakOfTheSameKindDoesNotMakeAReplacedCacheGrow) {
  Holding(
      "device_memory", Line(1), [](double time) { return 1000 - std::floor(time * 10); }, 512);
  Holding(
      "device_memory", Line(2), [](double time) { return time * 10; }, 512);
  Holding(
      "device_memory", Line(3), [](double time) { return time * 100; }, 512);
  const Process& process = Play(60);
  EXPECT_EQ(process.findings.at(0).totals.count, 6000U);
  EXPECT_FALSE(process.findings.at(1).growth.growing());
}

TEST_F(Growths, WhatStoppedOnlyBecauseMemoryRanOutIsGrowing) {
  const format::SiteId site = Holding(
      "device_memory", Line(1), [](double time) { return std::min(time, 30.0) * 10; }, kMiB);
  EXPECT_FALSE(Play(60).diagnosis.IsGrowth());
  constexpr int kOutOfMemory = 2;
  format::Error error{0, ledger.AddString("failed_create"), site, kOutOfMemory, {}, {}, 0, 0, 30'000'000, {}};
  error.counters.count.Set(1);
  ledger.errors.Add(error);
  analysis_.emplace(AnalysisOptions()).Add(ledger);
  EXPECT_TRUE(analysis_->report().processes.back().findings.at(0).growth.growing());
}

TEST_F(Growths, WhatIsTidiedOnlyAtExitIsReleasedAndGrowing) {
  ledger.state = State::kExited;
  Holding(
      "device_memory", Line(1), [](double time) { return time < 59.5 ? time * 10 : 0; }, 4096);
  Holding(
      "device_memory", Line(2), [](double time) { return time < 59.5 ? 100 : 0; }, 4096);
  const Process& process = Play(60);
  ASSERT_EQ(process.sites.size(), 1U);
  EXPECT_EQ(process.sites[0].status, Status::kReleased);
  EXPECT_EQ(process.sites[0].totals.count, 0U);
  EXPECT_TRUE(Fails(analysis_->report(), {"growing"}));
  EXPECT_FALSE(Fails(analysis_->report(), {"unreleased"}));
}

TEST_F(Growths, AHandleGrowsWithWhatItOwns) {
  const format::StackId stack = Line(1);
  ids_[Holding("cufft_plan", stack, [](double) { return 1; })] = 7;
  const format::SiteId inner = Holding(
      "device_memory", Stack({{"libcufft.so.12", 1}, {"app", 9}}), [](double time) { return time; }, kMiB);
  ledger.sites.slots[inner].flags = format::Site::kOwned;
  ledger.sites.slots[inner].detail = stack;
  owners_[inner] = 7;
  const Process& process = Play(60);
  ASSERT_EQ(process.sites.size(), 1U);
  EXPECT_EQ(process.sites[0].kind, &Info(Kind::kCufftPlan));
  EXPECT_NEAR(process.sites[0].growth.bytes_per_second, kMiB, kMiB / 10);
}

TEST_F(Growths, OwnedVmmMemoryGrowsOnce) {
  const format::StackId stack = Line(1);
  ids_[Holding("nccl_comm", stack, [](double time) { return time; })] = 7;
  for (uint64_t offset = 1; const char* kind : {"vmm_range", "vmm_handle", "vmm_mapping"}) {
    const format::SiteId inner = Holding(
        kind, Stack({{"libnccl.so.2", offset++}, {"app", 9}}), [](double time) { return time; }, kMiB);
    ledger.sites.slots[inner].flags = format::Site::kOwned;
    ledger.sites.slots[inner].detail = stack;
    owners_[inner] = 7;
    ids_[inner] = 8;
  }
  EXPECT_NEAR(Play(60).sites.at(0).growth.bytes_per_second, kMiB, kMiB / 10);
}

TEST_F(Growths, WhatOneSlowCreateMakesIsNotGrowth) {
  const format::StackId stack = Line(1);
  ids_[Holding("nccl_comm", stack, [](double time) { return time > 9.6; })] = 7;
  const format::SiteId inner = Holding(
      "device_memory", Stack({{"libnccl.so.2", 1}, {"app", 9}}),
      [](double time) { return std::clamp(time - 5, 0.0, 4.6) * 40; }, kMiB);
  ledger.sites.slots[inner].flags = format::Site::kOwned;
  ledger.sites.slots[inner].detail = stack;
  owners_[inner] = 7;
  EXPECT_FALSE(Play(10).sites.at(0).growth.growing());
}

TEST_F(Growths, AKeeperThatGrowsThroughManyLinesIsOneFinding) {
  for (uint64_t line = 0; line < 200; ++line) {
    Holding(
        "device_memory", Stack({{"libcublas.so.13", line}, {"app", line}}),
        [=](double time) { return time > static_cast<double>(line) * 3; }, 8 * kMiB);
  }
  const Process& process = Play(600);
  ASSERT_EQ(process.findings.size(), 1U);
  EXPECT_EQ(process.findings[0].growth.basis, Growth::kLibrary);
  EXPECT_EQ(process.sites[0].status, Status::kHeld);
  EXPECT_THAT(Rendered(ledger, RenderText), HasSubstr("who made it grow"));
}

TEST_F(Growths, CodeThatIsLoadedWhenFirstUsedIsNotGrowth) {
  for (uint64_t kernel = 0; kernel < 100; ++kernel) {
    Holding("library", Stack({{"libcudnn.so.9", kernel}, {"app", 1}}),
            [=](double time) { return time > static_cast<double>(kernel) * 0.08; });
  }
  EXPECT_TRUE(Play(8).findings.empty());
}

TEST_F(Growths, ASuppressionHidesAGrowingHeldSite) {
  Holding(
      "device_memory", Stack({{"libcublas.so.13", 1}, {"app", 1}}), [](double time) { return time; },
      8 * kMiB);
  AnalysisOptions options;
  options.rules = *ParseSuppressions("leak:libcublas", "rules");
  EXPECT_TRUE(Play(60, options).findings.empty());
  EXPECT_FALSE(Fails(analysis_->report(), {"growing"}));
}

class Forecasts : public PlayedRun {
 protected:
  // Leaks one buffer of `size` bytes every tenth of a second, on a device of 80 GiB.
  format::SiteId Leak(double size) {
    Gauge(Quantity::kDeviceCapacity, 0, [](double) { return 80 * 1024 * kMiB; });
    Gauge(Quantity::kDeviceUsed, 0, [=](double time) { return time * 10 * size; });
    return Holding(
        "device_memory", Line(1), [](double time) { return time * 10; }, size);
  }
};

TEST_F(Forecasts, SixSecondsSayNothingOfNextMonth) {
  Leak(4096);
  EXPECT_FALSE(Play(6).findings.at(0).forecast);
}

TEST_F(Forecasts, SixSecondsShowAFastLeaksEnd) {
  Leak(100 * kMiB);
  EXPECT_NEAR(Play(6).findings.at(0).forecast.value_or(Forecast()).seconds, 76, 5);
}

TEST_F(Forecasts, ThereIsNoneOnceMemoryHasRunOut) {
  const format::SiteId site = Leak(100 * kMiB);
  format::Error error{0, ledger.AddString("failed_create"), site, 2, {}, {}, 0, 100 << 20, 59'990'000, {}};
  error.counters.count.Set(1);
  ledger.errors.Add(error);
  const Process& process = Play(60);
  EXPECT_FALSE(process.findings.at(0).forecast);
  EXPECT_FALSE(process.diagnosis.causes.front().forecast);
}

TEST_F(Growths, TheFirstLimitToBeReachedIsNamed) {
  Holding(
      "device_memory", Line(1), [](double time) { return time / 36; }, 10 * kMiB);
  Holding(
      "pinned_memory", Line(2), [](double time) { return time / 36; }, kMiB);
  Gauge(Quantity::kDeviceCapacity, 0, [](double) { return 16000 * kMiB; });
  Gauge(Quantity::kDeviceUsed, 0, [](double time) { return time / 3.6 * kMiB; });
  Gauge(Quantity::kAvailable, -1, [](double) { return 50000 * kMiB; });
  Gauge(Quantity::kCgroupLimit, -1, [](double) { return 3000 * kMiB; });
  Gauge(Quantity::kCgroupUsed, -1, [](double time) { return time / 36 * kMiB; });
  const Process& process = Play(10 * kHour);
  ASSERT_EQ(process.findings.size(), 2U);
  const Forecast device = process.findings[0].forecast.value_or(Forecast());
  const Forecast host = process.findings[1].forecast.value_or(Forecast());
  EXPECT_NEAR(device.seconds / kHour, 6, 0.5);
  EXPECT_EQ(host.limit, Forecast::kCgroup);
  EXPECT_NEAR(host.seconds / kHour, 20, 2);
  EXPECT_THAT(Rendered(ledger, RenderText), HasSubstr("device 0 is full in about 6 hours"));
}

}  // namespace
}  // namespace cudaledger::analyzer
