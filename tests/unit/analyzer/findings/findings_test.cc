// Statuses, sums and ranking, on ledgers made by hand.
#include <gtest/gtest.h>

#include "analyzer/compare/diff.h"
#include "analyzer/pipeline/analysis.h"
#include "analyzer/render/json/json.h"
#include "analyzer/render/text/text.h"
#include "analyzer/suppress/suppress.h"
#include "tests/unit/analyzer/fixtures/sample_ledger.h"

namespace cudaledger::analyzer {
namespace {

class Findings : public testing::Test, protected LedgerBuilder {
 protected:
  const Process& Analyze() {
    analysis_.Add(ledger);
    return analysis_.report().processes.back();
  }
  format::SiteId SiteAt(std::string_view kind, uint64_t offset, int16_t device = 0) {
    return Site(kind, Stack({{"app", offset}}), device);
  }

  Analysis analysis_{{}};
};

TEST_F(Findings, WhatOutlivesItsOwnerIsHeld) {
  const format::SiteId inner = Site("device_memory", Stack({{"libcufft.so.12", 1}, {"app", 2}}));
  ledger.sites.slots[inner].flags = format::Site::kOwned;
  Handle(SiteAt("cufft_plan", 2), 1, 0, {0, 0, 0, 0, 5});
  Handle(inner, 0x1000, 100, {0, 0, 0, 5, 0});
  Handle(inner, 0x2000, 30, {0, 0, 0, 4, 0});
  const Process& process = Analyze();
  ASSERT_EQ(process.sites.size(), 2U);
  EXPECT_EQ(process.sites[0].totals.owned_bytes, 100U);
  EXPECT_EQ(process.sites[1].status, Status::kHeld);
  EXPECT_EQ(process.sites[1].totals.bytes, 30U);
}

TEST_F(Findings, TensorRtIsNotTakenToKeepThingsOnPurpose) {
  Handle(Site("device_memory", Stack({{"libnvinfer.so.10", 1}, {"app", 2}})), 1, 10);
  Handle(Site("device_memory", Stack({{"libcublas.so.13", 1}, {"app", 3}})), 2, 20);
  const Process& process = Analyze();
  ASSERT_EQ(process.findings.size(), 1U);
  EXPECT_EQ(process.findings[0].totals.bytes, 10U);
}

TEST_F(Findings, PhysicalMemoryCountsOnce) {
  const format::SiteId create = SiteAt("vmm_handle", 1);
  const format::SiteId map = SiteAt("vmm_mapping", 3);
  Handle(SiteAt("vmm_handle", 2), 0xA, 2000, {9, 0, 0, 0, 7});
  Handle(create, 0xA, 2000, {1, 0, 0, 0, 7});
  Handle(map, 0x1000, 2000, {2, 0, 0, 0, 7});
  Handle(map, 0x9000, 2000, {3, 0, 0, 0, 7});
  Handle(SiteAt("vmm_range", 4, -1), 0x1000, 1 << 30);
  const Process& process = Analyze();
  EXPECT_EQ(process.device_bytes, 2000U);
  for (const cudaledger::analyzer::Site& site : process.sites) {
    const uint64_t offset = site.stack.Blamed()->offset;
    EXPECT_EQ(site.totals.bytes, offset == 1 ? 2000U : offset == 3 ? 4000U : 0U);
  }
}

TEST_F(Findings, WhatRepeatsRanksFirst) {
  Handle(SiteAt("device_memory", 1), 1, 1 << 30);
  const format::SiteId events = SiteAt("event", 2);
  for (uint64_t value = 2; value < 4; ++value) Handle(events, value, 0);
  const Process& process = Analyze();
  EXPECT_STREQ(process.sites[process.findings[0].sites[0]].kind->name, "event");
}

TEST_F(Findings, AReusedThreadIdIsAnotherThread) {
  ledger.threads.Add({0, 7, 100});
  Handle(SiteAt("event", 1), 1, 0, {50, 7, 0, 0, 0});
  Handle(SiteAt("event", 2), 2, 0, {150, 7, 0, 0, 0});
  const Process& process = Analyze();
  ASSERT_EQ(process.sites.size(), 2U);
  for (const cudaledger::analyzer::Site& site : process.sites)
    EXPECT_EQ(site.threads_ended, site.stack.Blamed()->offset == 1);
}

TEST_F(Findings, AContextIsStrayOnlyIfAnotherDeviceIsInUse) {
  ledger.contexts.Add({0, format::ContextId{1}, 0xC0, 0, 0, 0, {}, 0, 1, {}, {}});
  EXPECT_FALSE(Analyze().contexts[0].stray);
  Handle(SiteAt("device_memory", 1, 1), 1, 10, {0, 0, 2, 0, 0});
  EXPECT_TRUE(Analyze().contexts[0].stray);
  ledger.contexts.slots[1].counters.used.Set(1);
  EXPECT_FALSE(Analyze().contexts[0].stray);
}

TEST_F(Findings, AnIncompleteRunFailsAndNeverSaysNoLeaks) {
  EXPECT_NE(Rendered(ledger, RenderText).find("no leaks"), std::string::npos);
  ledger.header.status.gaps.Set(uint64_t{1} << 40);
  Analyze();
  EXPECT_TRUE(Fails(analysis_.report(), {}));
  const std::string text = Rendered(ledger, RenderText);
  EXPECT_TRUE(text.starts_with("INCOMPLETE"));
  EXPECT_EQ(text.find("no leaks"), std::string::npos);
}

TEST_F(Findings, AThousandFindingsFitAScreen) {
  for (uint64_t offset = 1; offset <= 1000; ++offset) Handle(SiteAt("event", offset), offset, 0);
  const std::string text = Rendered(ledger, RenderText);
  EXPECT_LE(std::ranges::count(text, '\n'), 36);
  EXPECT_NE(text.find("SUMMARY: 1,000 findings"), std::string::npos);
}

TEST_F(Findings, TheProgramsTextCannotSteerATerminal) {
  const std::string hostile = "a\x1b[2J\r\n\x07\xC2\x9B\xFF\xE2\x80\xAEz";
  ledger.AddMetadata(format::kMetadataCommand, hostile);
  Handle(Site(hostile, Stack({{hostile, 1}})), 1, 0);
  for (const auto render : {RenderText, RenderJson, RenderSuppressions}) {
    const std::string text = Rendered(ledger, render, {{}, true, true, false});
    EXPECT_TRUE(std::ranges::all_of(text, [](char c) { return c == '\n' || (c >= ' ' && c < 0x7F); }))
        << text;
  }
}

}  // namespace
}  // namespace cudaledger::analyzer
