// Where the memory went, and the closing sentence.
#include <gmock/gmock.h>

#include <cmath>

#include "analyzer/render/diagnosis_phrases.h"
#include "analyzer/render/text/text.h"
#include "tests/unit/analyzer/fixtures/simulated_device.h"

namespace cudaledger::analyzer {
namespace {

using format::Quantity;
using testing::HasSubstr;
using testing::Not;

TEST_F(Breakdowns, BuffersRoundingAndStreamsExplainTheGrowth) {
  Holding(
      "device_memory", Line(1), [](double time) { return time; }, 3 * kMiB);
  Holding("stream", Line(2), [](double time) { return time * 2; });
  device_ = [](double time) { return std::floor(time) * 4 * kMiB + std::floor(time * 2) * kMiB / 2; };
  const Process& process = Play(600);
  const MemoryBreakdown& device = process.memory.front();
  EXPECT_NEAR(Growth(device, Component::kTracked), 0.6, 0.02);
  EXPECT_NEAR(Growth(device, Component::kRounding), 0.2, 0.02);
  EXPECT_NEAR(Growth(device, Component::kHandles), 0.2, 0.02);
  EXPECT_NEAR(Growth(device, Component::kUnexplained), 0, 0.01);
  EXPECT_EQ(process.diagnosis.causes.size(), 1U);
  EXPECT_EQ(TypeOf(process), Cause::kSites);
}

TEST_F(Breakdowns, WhatAPoolKeepsIsNotUnexplained) {
  Holding(
      "async_memory", Line(1), [](double) { return 10; }, kMiB);
  device_ = [](double) { return 320 * kMiB; };
  Gauge(Quantity::kDevicePools, 0, device_);
  const MemoryBreakdown& device = Play(600).memory.front();
  EXPECT_NEAR(device.Find(Component::kPools)->bytes, 310 * kMiB, kMiB);
  EXPECT_NEAR(device.Find(Component::kUnexplained)->bytes, 0, kMiB);
}

TEST_F(Breakdowns, APoolThatKeepsMoreAndMoreIsGrowth) {
  device_ = [](double time) { return std::floor(time / 10) * 32 * kMiB; };
  Gauge(Quantity::kDevicePools, 0, device_);
  const Process& process = Play(600);
  EXPECT_EQ(TypeOf(process), Cause::kPools);
  EXPECT_TRUE(process.diagnosis.IsGrowth());
}

TEST_F(Breakdowns, GrowthOnTheHostIsNeverNoLeaks) {
  host_ = [](double time) { return time * kMiB / 60; };
  EXPECT_EQ(TypeOf(Play(20 * kHour)), Cause::kHost);
  EXPECT_THAT(Rendered(ledger, RenderText), HasSubstr("on the host"));
}

TEST_F(Breakdowns, LeakedEventsExplainTheirHostMemory) {
  Holding("event", Line(1), [](double time) { return time * 100; });
  host_ = [](double time) { return time * 100 * 640; };
  const Process& process = Play(600);
  EXPECT_EQ(process.diagnosis.causes.size(), 1U);
  EXPECT_GT(Growth(process.memory.back(), Component::kHandles), 0.9);
}

TEST_F(Breakdowns, ASmallLeakAtASiteDoesNotHideALargeOneOnTheHost) {
  Holding("event", Line(1), [](double time) { return time; });
  host_ = [](double time) { return time * kMiB; };
  EXPECT_THAT(Conclusion(Play(600)), HasSubstr(". It also grows on the host"));
}

TEST_F(Breakdowns, AnEstimateThatIsTooHighDoesNotHideALeak) {
  Holding("stream", Line(1), [](double) { return 1000; });
  device_ = [](double time) { return time * kMiB / 2; };
  EXPECT_EQ(TypeOf(Play(600)), Cause::kDriver);
}

TEST_F(Breakdowns, UntrackedGrowthIsGivenWithItsMoments) {
  device_ = [](double time) { return std::floor(time / 70) * 64 * kMiB; };
  const Process& process = Play(600);
  EXPECT_EQ(TypeOf(process), Cause::kDriver);
  ASSERT_FALSE(process.memory.front().steps_up.empty());
  for (const StepUp& step : process.memory.front().steps_up) {
    EXPECT_NEAR(std::remainder(static_cast<double>(step.time_us) / 1e6, 70), 0, 10);
    EXPECT_NEAR(step.bytes, 64 * kMiB, kMiB);
  }
}

TEST_F(Breakdowns, ARiseAtManyDifferentLinesIsNotCalledFlat) {
  for (uint64_t line = 0; line < 60; ++line)
    Holding(
        "device_memory", Line(line), [=](double time) { return time >= static_cast<double>(line); },
        8 * kMiB);
  device_ = [](double time) { return std::floor(time + 1) * 8 * kMiB; };
  EXPECT_EQ(TypeOf(Play(59.9)), Cause::kScattered);
}

TEST_F(Breakdowns, DriftThatNoProcessOwnsIsTheSystems) {
  ledger.AddMetadata(format::kMetadataDriverVersion, "580.1");
  others_ = [](double time) { return time * kMiB / 600; };
  const Process& process = Play(70 * kHour);
  EXPECT_EQ(TypeOf(process), Cause::kSystem);
  EXPECT_THAT(Conclusion(process), testing::AllOf(HasSubstr("is flat"), HasSubstr("580.1")));
}

TEST_F(Breakdowns, AMissingFigureIsNeverFlat) {
  has_nvml_value_ = false;
  const Process& process = Play(600);
  EXPECT_EQ(TypeOf(process), Cause::kUnknown);
  EXPECT_FALSE(process.memory.front().measured);
  EXPECT_EQ(process.memory.front().Find(Component::kUnexplained), nullptr);
}

TEST_F(Breakdowns, WithoutAFigureDriftIsNotBlamedOnOthers) {
  has_nvml_value_ = false;
  device_ = [](double time) { return time * kMiB; };
  const Process& process = Play(600);
  EXPECT_EQ(TypeOf(process), Cause::kUnknown);
  EXPECT_THAT(Conclusion(process), testing::AllOf(HasSubstr("rose by"), Not(HasSubstr("flat"))));
}

TEST_F(Breakdowns, ALargeRiseThatEndedIsStillTold) {
  device_ = [](double time) { return time > 300 ? 4096 * kMiB : 0; };
  const Process& process = Play(600);
  EXPECT_EQ(TypeOf(process), Cause::kFlat);
  EXPECT_THAT(Conclusion(process), HasSubstr("rose by 4.0 GiB, untracked,"));
}

TEST_F(Breakdowns, ACleanUpThatGivesNothingBackIsNoUntrackedRise) {
  ledger.state = State::kExited;
  Holding(
      "registered_memory", Line(1), [](double time) { return time > 0.3 && time < 8.5 ? 4 : 0; }, 100 * kMiB);
  host_ = [](double time) { return time > 0.3 ? 400 * kMiB : 0; };
  const MemoryBreakdown& host = Play(10).memory.back();
  EXPECT_NEAR(host.Find(Component::kTracked)->bytes, 400 * kMiB, kMiB);
  EXPECT_NEAR(host.Find(Component::kUnexplained)->bytes, 0, kMiB);
}

TEST_F(Breakdowns, AreDrawnUpBeforeASlowCleanUp) {
  ledger.state = State::kExited;
  const Shape buffers = [](double time) { return time < 420 ? 180 : std::max(600 - time, 0.0); };
  Holding("device_memory", Line(1), buffers, 8 * kMiB);
  device_ = [=](double time) { return std::floor(buffers(time)) * 8 * kMiB; };
  EXPECT_NEAR(Play(600).memory.front().Find(Component::kTracked)->bytes, 180 * 8 * kMiB, 16 * kMiB);
}

TEST_F(Breakdowns, ALateUntrackedRiseIsToldAlthoughACleanUpCameFirst) {
  ledger.state = State::kExited;
  Holding(
      "device_memory", Line(1), [](double time) { return time < 500 ? 4 : 0; }, 100 * kMiB);
  device_ = [](double time) { return time < 500 ? 400 * kMiB : 4096 * kMiB; };
  EXPECT_NEAR(Play(600).memory.front().Find(Component::kUnexplained)->bytes, 4096 * kMiB, kMiB);
}

TEST_F(Breakdowns, DriftThatMayBeThisProcessIsNotNoLeaks) {
  has_nvml_value_ = false;
  device_ = [](double time) { return time * kMiB; };
  Play(600);
  EXPECT_THAT(Rendered(ledger, RenderText), HasSubstr("SUMMARY: no findings"));
}

TEST_F(Breakdowns, AContextIsAOneTimeCost) {
  const Process& process = Play(6);
  EXPECT_EQ(TypeOf(process), Cause::kOneTime);
  EXPECT_THAT(Conclusion(process), HasSubstr("500 MiB on the device and 90.0 MiB on the host"));
}

TEST_F(Breakdowns, DescriptorsThatRunOutAreNamed) {
  Gauge(Quantity::kDescriptors, -1, [](double time) { return 10 + time / 60; });
  Gauge(Quantity::kDescriptorLimit, -1, [](double) { return 1030; });
  EXPECT_THAT(Conclusion(Play(10 * kHour)), HasSubstr("descriptors run out in about 7 hours"));
}

}  // namespace
}  // namespace cudaledger::analyzer
