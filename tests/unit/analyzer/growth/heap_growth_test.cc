// The verdict on sites of the host heap, where it differs from that on handles.
#include <gmock/gmock.h>

#include "tests/unit/analyzer/fixtures/simulated_run.h"

namespace cudaledger::analyzer {
namespace {

using HeapGrowths = PlayedRun;

const std::string kPython = "/usr/bin/python3.12";
const std::string kImport = "<frozen importlib._bootstrap>:_find_and_load";
const std::string kTrainer = "/home/me/train.py:main";

double Steadily(double time) { return time * 10; }

TEST_F(HeapGrowths, ASlowImportIsStartUp) {
  for (const std::string module : {"@/torch/a.py:<module>", "@/torch/b.py:<module>"}) {
    Holding("host_memory", NamedStack({kPython, module, kImport, "@/torch/optim.py:__init__", kTrainer}),
            Steadily, kMiB);
  }
  EXPECT_THAT(Play(20).findings, testing::IsEmpty());
}

TEST_F(HeapGrowths, ImportsThatGoOnForMinutesGrow) {
  Holding("host_memory", NamedStack({kPython, kImport, kTrainer}), Steadily, kMiB);
  EXPECT_EQ(Play(200).findings.size(), 1U);
}

TEST_F(HeapGrowths, TheUsersCodeGrowsEvenWhileItIsImported) {
  Holding("host_memory", NamedStack({kPython, "/home/me/loop.py:<module>", kImport, kTrainer}), Steadily,
          kMiB);
  EXPECT_EQ(Play(20).findings.size(), 1U);
}

TEST_F(HeapGrowths, AContextOpeningDoesNotMakeABlockResident) {
  Holding("host_memory", Line(1), Steadily, kMiB);
  Gauge(format::Quantity::kResident, -1, [](double time) { return (time < 1.5 ? 16 : 116) * kMiB; });
  const Finding& finding = Play(10).findings.at(0);
  EXPECT_TRUE(finding.growth.untouched);
}

TEST_F(HeapGrowths, ABlockThatMovesBetweenLinesIsReachedOnce) {
  for (const uint64_t line : {0, 1}) {
    const format::SiteId site = Site("host_memory", Line(1 + line));
    ledger.sites.slots[site].api = ledger.AddString("realloc");
    script_.sites[site] = [=](double time) {
      const uint64_t here = format::Mix(1, static_cast<uint64_t>(time * 50)) % 2 == line;
      return Held{here, static_cast<uint64_t>(static_cast<double>(here) * Steadily(time) * kMiB)};
    };
  }
  const Finding& finding = Play(8).findings.at(0);
  EXPECT_EQ(finding.sites.size(), 2U);
  EXPECT_NEAR(static_cast<double>(finding.growth.bytes_reached) / kMiB, 80, 4);
}

}  // namespace
}  // namespace cudaledger::analyzer
