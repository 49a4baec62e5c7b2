// One cause is told once, a step is not called flat, and other processes are named only if memory is short.
#include <gmock/gmock.h>

#include <cmath>

#include "analyzer/job/group.h"
#include "analyzer/render/diagnosis_phrases.h"
#include "analyzer/render/text/text.h"
#include "tests/unit/analyzer/fixtures/simulated_device.h"

namespace cudaledger::analyzer {
namespace {

using format::Quantity;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr double kGiB = 1024 * kMiB;

class Causes : public Breakdowns {
 protected:
  Causes() {
    Gauge(Quantity::kDeviceCapacity, 0, [](double) { return 80 * kGiB; });
  }

  // Another process, which holds all the rest of the device's use.
  void OtherProcess(const Shape& bytes) {
    others_ = bytes;
    format::OtherProcesses record{0, 1, 0, {}};
    record.entries[0] = {77, 0, static_cast<uint64_t>(bytes(0)), static_cast<uint64_t>(bytes(600)),
                         "trainer"};
    ledger.history.other_processes.Add(record);
  }

  void FailAllocation(double seconds, double bytes) {
    format::Error error{};
    error.type = ledger.AddString("failed_create");
    error.site = Site("device_memory", Line(9));
    error.code = 2;
    error.bytes_or_offset = static_cast<uint64_t>(bytes);
    error.time_us = static_cast<uint64_t>(seconds * 1e6);
    error.counters.count.Set(1);
    ledger.errors.Add(error);
  }

  static std::vector<Cause::Type> TypesOf(const Process& process) {
    std::vector<Cause::Type> types;
    for (const Cause& cause : process.diagnosis.causes) types.push_back(cause.type);
    return types;
  }
};

TEST_F(Causes, AContextCountsWholeInTheBucketInWhichItOpened) {
  opened_at_ = 0.02;
  has_nvml_value_ = false;
  script_.gauges[{Quantity::kDeviceProcess, 0}] = [this](double time) {
    return time > opened_at_ ? std::optional(static_cast<uint64_t>(kContext)) : std::nullopt;
  };
  ledger.state = State::kExited;
  const Process& process = Play(0.07);
  EXPECT_EQ(process.memory.front().Find(Component::kContexts)->bytes, kContext);
  EXPECT_THAT(Conclusion(process), HasSubstr("about 500 MiB on the device and 90.0 MiB on the host"));
}

TEST_F(Causes, ANeighbourOnAMostlyFreeDeviceIsNotNamed) {
  OtherProcess([](double time) { return time > 200 ? 9 * kGiB : kGiB; });
  const Process& process = Play(600);
  EXPECT_EQ(TypeOf(process), Cause::kOneTime);
  EXPECT_THAT(Conclusion(process), Not(HasSubstr("process")));
}

TEST_F(Causes, ANeighbourThatFillsTheDeviceIsNamed) {
  OtherProcess([](double) { return 78 * kGiB; });
  const Process& process = Play(600);
  EXPECT_EQ(TypeOf(process), Cause::kOtherProcess);
  EXPECT_THAT(Conclusion(process), AllOf(HasSubstr("only 1.5 GiB free"), HasSubstr("trainer pid 77")));
}

TEST_F(Causes, ANeighbourIsNamedIfAnAllocationFailedThatWouldHaveFitted) {
  OtherProcess([](double) { return 40 * kGiB; });
  FailAllocation(300, 50 * kGiB);
  EXPECT_EQ(TypeOf(Play(600)), Cause::kOtherProcess);
}

TEST_F(Causes, ANeighbourIsNotBlamedForAnAllocationLargerThanTheDevice) {
  OtherProcess([](double) { return 40 * kGiB; });
  FailAllocation(300, 100 * kGiB);
  EXPECT_EQ(TypeOf(Play(600)), Cause::kOneTime);
}

TEST_F(Causes, ASmallNeighbourIsNotBlamedWhenThisProcessFillsTheDevice) {
  OtherProcess([](double time) { return time > 200 ? 2 * kGiB : kGiB; });
  device_ = [](double) { return 76 * kGiB; };
  EXPECT_EQ(TypeOf(Play(600)), Cause::kFlat);
}

TEST_F(Causes, AProcessThatRoseIsNotFlatWhateverItsNeighboursDo) {
  OtherProcess([](double time) { return time > 200 ? 65 * kGiB : kGiB; });
  device_ = [](double time) { return 10 * kGiB + (time > 300 ? kGiB : 0); };
  EXPECT_THAT(Conclusion(Play(600)),
              AllOf(HasSubstr("rose by 1.0 GiB"), HasSubstr("trainer"), Not(HasSubstr("flat"))));
}

TEST_F(Causes, ATrackedStepNamesItsCall) {
  Holding(
      "device_memory", Line(0x51), [](double time) { return time > 300; }, kGiB);
  device_ = [](double time) { return time > 300 ? kGiB : 0; };
  EXPECT_THAT(Conclusion(Play(600)), HasSubstr("cuMake at app+0x51 gained 1.0 GiB"));
  EXPECT_FALSE(analysis_->report().processes.back().diagnosis.IsInDoubt());
}

TEST_F(Causes, ARiseThatHasOnlyJustPausedIsNotNoLeaks) {
  device_ = [](double time) { return (time > 100 ? kGiB : 0) + (time > 450 ? kGiB : 0); };
  Play(600);
  EXPECT_THAT(Rendered(ledger, RenderText), HasSubstr("SUMMARY: no findings, but memory rose"));
}

TEST_F(Causes, ASlowStartUpOnTheHostIsToldAndIsNoLeak) {
  host_ = [](double time) { return (time > 2 ? 200 * kMiB : 0) + (time > 4.5 ? 200 * kMiB : 0); };
  Play(6);
  EXPECT_THAT(Rendered(ledger, RenderText),
              AllOf(HasSubstr("rose by 400 MiB"), HasSubstr("SUMMARY: no leaks")));
}

TEST_F(Causes, WhatLeakedModulesTakeIsNoSecondCause) {
  Holding("module", Line(1), [](double time) { return time; });
  device_ = [](double time) { return std::floor(time) * 2 * kMiB; };
  host_ = [](double time) { return std::floor(time) * kMiB; };
  const Process& process = Play(600);
  EXPECT_EQ(TypesOf(process), std::vector{Cause::kSites});
  const Finding& finding = process.findings.at(0);
  EXPECT_NEAR(finding.growth.side_effects.device, 2 * kMiB, 0.1 * kMiB);
  EXPECT_NEAR(finding.growth.side_effects.host, kMiB, 0.1 * kMiB);
  EXPECT_NEAR(finding.forecast.value().seconds, (80 * kGiB - kContext) / (2 * kMiB) - 600, 2000);
  EXPECT_NEAR(Growth(process.memory.front(), Component::kSideEffects), 1, 0.05);
}

TEST_F(Causes, ASideEffectOnTheHostSaysHowToCheckIt) {
  Holding("module", Line(1), [](double time) { return time; });
  host_ = [](double time) { return std::floor(time) * kMiB; };
  EXPECT_THAT(Conclusion(Play(600)), HasSubstr("--host-heap"));
}

TEST_F(Causes, AFlatProcessDoesNotStandForOneThatRose) {
  device_ = [](double time) { return time > 300 ? kGiB : 0; };
  Report report = {};
  report.processes = {Play(600), analysis_->report().processes.back()};
  Process& flat = report.processes.front();
  flat.diagnosis.past_rise.reset();
  flat.device_bytes += 1;
  ++flat.pid;
  const std::vector<Group> groups = MergeReport(report).groups;
  ASSERT_EQ(groups.at(0).diagnoses.size(), 2U);
  EXPECT_TRUE(groups.at(0).diagnoses.front().front()->diagnosis.past_rise.has_value());
}

TEST_F(Causes, AContextThatIsStillOpeningDoesNotShrinkAStep) {
  // NVML counts the context's memory before the call that opens it returns.
  opened_at_ = 1;
  device_ = [](double time) { return (time <= 1 ? 0.8 * kContext : 0) + (time > 3 ? kGiB : 0); };
  EXPECT_NEAR(Play(6).diagnosis.past_rise.value().bytes, kGiB, kMiB);
}

TEST_F(Causes, ALeakThatBeginsLaterThanTheModulesIsStillTold) {
  Holding("module", Line(1), [](double time) { return time; });
  host_ = [](double time) { return time * 0.01 * kMiB + std::max(time - 350, 0.0) * 4 * kMiB; };
  EXPECT_EQ(TypesOf(Play(600)), (std::vector{Cause::kSites, Cause::kHost}));
}

TEST_F(Causes, WhatAPoolReservesForLeakedGraphMemoryIsNoSecondCause) {
  Holding(
      "graph_memory", Line(1), [](double time) { return time; }, 8 * kMiB);
  device_ = [](double time) { return std::floor(time) * 32 * kMiB; };
  Gauge(Quantity::kDevicePools, 0, device_);
  const Process& process = Play(600);
  EXPECT_EQ(TypesOf(process), std::vector{Cause::kSites});
  EXPECT_NEAR(process.diagnosis.causes.front().per_second, 32 * kMiB, kMiB);
}

TEST_F(Causes, VmmMemoryCountsOnceInTheForecast) {
  Holding(
      "vmm_handle", Line(1), [](double time) { return time; }, 8 * kMiB);
  Holding(
      "vmm_mapping", Line(2), [](double time) { return time; }, 8 * kMiB);
  device_ = [](double time) { return std::floor(time) * 8 * kMiB; };
  Gauge(Quantity::kDeviceVmm, 0, device_);
  EXPECT_NEAR(Play(600).diagnosis.causes.front().per_second, 8 * kMiB, 0.5 * kMiB);
}

TEST_F(Causes, NoTotalHasANegativePart) {
  Holding(
      "device_memory", Line(1), [](double time) { return 1000 - time; }, kMiB);
  Holding(
      "device_memory", Line(2), [](double time) { return time; }, 4 * kMiB);
  // NVML's value lags behind the ledger.
  device_ = [](double time) { return (990 + 2.9 * time) * kMiB; };
  const MemoryBreakdown& memory = Play(600).memory.front();
  double bytes = 0;
  for (const Component& component : memory.components) {
    EXPECT_GE(component.bytes, 0) << Component::kNames[component.type];
    bytes += component.bytes;
  }
  EXPECT_NEAR(bytes, memory.bytes, 1024);
  EXPECT_THAT(Rendered(ledger, RenderText), Not(testing::ContainsRegex(" -[0-9]")));
}

TEST_F(Causes, ThePeakKeepsTwoCallsOfOneLineApart) {
  const format::SiteId owned = Site("device_memory", Line(1));
  const format::SiteId plain = Site("device_memory", Line(1));
  ledger.sites.slots[owned].api = ledger.AddString("cublasCreate");
  ledger.history.peaks.Add({0, 1, 0, 504, {{plain, 1, 312}, {owned, 3, 192}}});
  const std::vector<CallAmount>& holders = Play(600).peak.value().holders;
  ASSERT_EQ(holders.size(), 2U);
  EXPECT_EQ(holders.front().amount.bytes, 312U);
}

}  // namespace
}  // namespace cudaledger::analyzer
