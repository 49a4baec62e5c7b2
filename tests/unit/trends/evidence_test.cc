// What the reports say about a few exact programs.
#include <gmock/gmock.h>

#include "analyzer/ledger/history.h"
#include "analyzer/pipeline/analysis.h"
#include "analyzer/render/export/export.h"
#include "analyzer/render/json/json.h"
#include "analyzer/render/text/text.h"
#include "tests/unit/analyzer/fixtures/sample_ledger.h"
#include "tests/unit/trends/shapes.h"

namespace cudaledger::trends {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Reports : public testing::Test, protected Program {
 protected:
  static constexpr Place kCache{9, 0, true};

  Reports() { Buffer({1}, 0.3); }

  // One buffer every `pause` seconds, which lives for `life`.
  void Every(Place place, double pause, double from, double to, double life = kNever, double bytes = kMiB) {
    for (int i = 0; from + i * pause < to; ++i)
      Buffer(place, from + i * pause, from + i * pause + life, bytes);
  }

  const analyzer::Process& Analyze(double seconds, Ending ending, analyzer::AnalysisOptions options = {},
                                   bool lifetimes = true) {
    ledger_ = analyzer::ReadBytes(Program::Run(seconds, ending, lifetimes)).value();
    analysis_ = std::make_unique<analyzer::Analysis>(std::move(options));
    analysis_->Add(ledger_);
    return analysis_->report().processes.front();
  }

  static analyzer::Growth GrowthAt(const analyzer::Process& process, Place place) {
    const auto site = std::ranges::find(process.sites, place.line,
                                        [](const analyzer::Site& each) { return each.stack.Blamed()->line; });
    return site == process.sites.end() ? analyzer::Growth() : site->growth;
  }

  std::string Text(analyzer::Renderer render = analyzer::RenderText) const {
    return analyzer::Rendered(ledger_, render);
  }

  std::string AllText() const {
    analyzer::RenderOptions options;
    options.all = true;
    return analyzer::Rendered(ledger_, analyzer::RenderText, options);
  }

  analyzer::Ledger ledger_;
  std::unique_ptr<analyzer::Analysis> analysis_;
};

TEST_F(Reports, GivesTheMomentsAndTheLongestLife) {
  Every(kLeak, 1, 1, 1000, 0.032);
  Every(kLeak, 2, 192, 1000);
  const analyzer::Growth growth = GrowthAt(Analyze(1000, kRunning), kLeak);
  EXPECT_NEAR(growth.count_per_second, 0.5, 0.01);
  EXPECT_THAT(AllText(),
              HasSubstr("They piled up on 404 occasions from 3 min 12 s on, the last time 2.0 s ago. "
                        "Those that were released lived for at most 42 ms."));
}

TEST_F(Reports, ALeakThatWasThereFromTheStartIsDatedSo) {
  Every(kLeak, 2, 1, 1000);
  Analyze(1000, kRunning);
  EXPECT_THAT(AllText(),
              HasSubstr("on 500 occasions from 1.0 s on, the last time 1.0 s ago. None was ever released."));
}

TEST_F(Reports, ACleanUpIsNotTakenForALifetime) {
  Every(kLeak, 2, 1, 1000);
  CleanUp(999.5, 0.1);
  Analyze(1000, kExited);
  EXPECT_THAT(AllText(), HasSubstr("None was released before the final clean-up."));
  EXPECT_THAT(
      Text(),
      testing::ContainsRegex(
          R"(about [0-9]+ device buffers, [0-9]+ MiB at the peak, \+3. per minute \(3..0 MiB/min\))"));
}

TEST_F(Reports, TheLongestLifeIsNotClaimedForWhatACleanUpReleased) {
  Every(kLeak, 1, 1, 999, 0.032);
  Every(kLeak, 2, 1, 999);
  CleanUp(999.5, 0.1);
  Analyze(1000, kExited);
  EXPECT_THAT(AllText(),
              HasSubstr("Those that were released before the final clean-up lived for at most 42 ms."));
}

TEST_F(Reports, ALineThatWentQuietIsNamedAndIsNoFinding) {
  Every(kCache, 10, 100, 200, kNever, 100 * kMiB);
  EXPECT_THAT(Analyze(1000, kRunning).risen, testing::SizeIs(1));
  EXPECT_FALSE(Fails(analysis_->report(), {"growing"}));
  EXPECT_THAT(Text(),
              AllOf(HasSubstr("ROSE  1000 MiB in 10 device buffers between 1 min 40 s and 3 min 10 s"),
                    HasSubstr("app.py:9"), Not(HasSubstr("Nothing keeps growing"))));
  EXPECT_THAT(Text(analyzer::RenderJson), HasSubstr(R"("growing":false,"trend":"rose")"));
  EXPECT_THAT(Text(analyzer::RenderPrometheus), testing::ContainsRegex("cudaledger_risen_lines.* 1\n"));
}

TEST_F(Reports, FailOnRoseMakesItAFinding) {
  Every(kCache, 10, 100, 200, kNever, 100 * kMiB);
  analyzer::AnalysisOptions options;
  options.fail_on_rose = true;
  EXPECT_THAT(Analyze(1000, kRunning, std::move(options)).risen, testing::IsEmpty());
  EXPECT_TRUE(Fails(analysis_->report(), {"rose"}));
}

TEST_F(Reports, ARiseThatWasTidiedAtExitIsNotNoLeaks) {
  Every(kLeak, 10, 100, 200);
  CleanUp(990, 1);
  Analyze(1000, kExited);
  EXPECT_THAT(Text(), AllOf(HasSubstr("ROSE"), HasSubstr("no findings, but memory rose")));
}

TEST_F(Reports, ALeakThatGoesOnAfterALongPauseIsNotNoLeaks) {
  Every(kLeak, 1, 1, 400, 1.5);
  Every(kLeak, 2, 1, 400);
  Pause(350, 600);
  CleanUp(999.5, 0.1);
  EXPECT_TRUE(GrowthAt(Analyze(1000, kExited), kLeak).rose());
  EXPECT_THAT(Text(), AllOf(HasSubstr("was released only after 10 min 1 s, so it is too soon"),
                            HasSubstr("no findings, but memory rose")));
}

TEST_F(Reports, ALongPauseAloneIsNoRise) {
  Every(kLeak, 1, 1, 400, 20);
  Pause(100, 600);
  CleanUp(999.5, 0.1);
  Analyze(1000, kExited);
  EXPECT_THAT(Text(), HasSubstr("SUMMARY: no leaks"));
}

TEST_F(Reports, ALineIsNotCalledQuietWhileOneOfItsStacksStillGains) {
  Every({kCache.line, 1, true}, 10, 200, 300, kNever, 100 * kMiB);
  Buffer({kCache.line, 2, true}, 999.9, kNever, 100 * kMiB);
  Analyze(1000, kRunning);
  EXPECT_THAT(Text(), AllOf(HasSubstr("in 11 device buffers"), Not(HasSubstr("quiet since"))));
}

TEST_F(Reports, OneLateBufferThatIsReleasedAtExitIsNoLeak) {
  Buffer(kLeak, 500);
  CleanUp(990, 1);
  EXPECT_THAT(Analyze(1000, kExited).sites, testing::IsEmpty());
}

TEST_F(Reports, TheHeadlineNamesWhatUsedUpTheMemory) {
  const double start = 30 * kDay;
  Every(kLeak, 0.01, start, start + 4, kNever, 200 * kMiB);
  FailCreate({2}, start + 4, 200 * kMiB);
  Analyze(start + 4.1, kAborted);
  const std::string text = Text();
  EXPECT_THAT(text.substr(0, text.find('\n')), HasSubstr("ran out of GPU memory, and "));
  EXPECT_THAT(text, AllOf(HasSubstr("/srv/app.py:7"),
                          HasSubstr("This is why the allocation of 200 MiB at /srv/app.py:2 failed.")));
}

TEST_F(Reports, ACleanRunTakesThreeLines) {
  Every(kLeak, 1, 1, 990, 0.5);
  CleanUp(995, 1);
  Analyze(1000, kExited);
  EXPECT_EQ(std::ranges::count(Text(), '\n'), 3) << Text();
}

TEST_F(Reports, TheGrowingLineIsNamedOnce) {
  Every(kLeak, 2, 1, 1000);
  Analyze(1000, kRunning);
  const std::string text = Text();
  ASSERT_THAT(text, HasSubstr("app.py:7"));
  EXPECT_EQ(text.find("app.py:7"), text.rfind("app.py:7")) << text;
}

TEST_F(Reports, ASmallLeakIsNotBlamedForAHugeRequest) {
  Every(kLeak, 1, 1, 100);
  FailCreate({2}, 100, 80'000 * kMiB);
  const analyzer::Growth growth = GrowthAt(Analyze(100.1, kAborted), kLeak);
  EXPECT_TRUE(growth.growing());
  EXPECT_FALSE(growth.exhausted_memory);
}

TEST_F(Reports, FiveLargeHandlesInThreeSecondsGrow) {
  Every(kCache, 0.7, 0.4, 3.3, kNever, 390 * kMiB);
  CleanUp(3.3, 0.2);
  EXPECT_TRUE(GrowthAt(Analyze(3.6, kExited), kCache).growing());
}

// More sites than can have a series come first.
TEST_F(Reports, ALeakNeedsNoSeriesEvenIfItIsTidiedAtExit) {
  for (int caller = 0; caller < 17'000; ++caller) {
    for (int i = 0; i < 17; ++i) Buffer({2, caller}, i == 0 ? 0.31 : 0.5, 0.7);
  }
  Every(kLeak, 0.1, 1, 5);
  CleanUp(5, 0.1);
  EXPECT_TRUE(GrowthAt(Analyze(5.2, kExited), kLeak).growing());
  EXPECT_FALSE(analyzer::ReadHistory(ledger_).sites_complete);
}

TEST_F(Reports, SinceLeavesOutAnEarlierRise) {
  Every(kLeak, 1, 1, 50);
  Buffer(kLeak, 80);
  analyzer::AnalysisOptions options;
  options.since = "60s";
  EXPECT_EQ(GrowthAt(Analyze(100, kKilled, std::move(options)), kLeak).evidence.count, 1);
}

TEST_F(Reports, ALedgerWithoutLifetimesStillGetsAVerdict) {
  Every(kLeak, 0.1, 1, 100, 0.05);
  Every(kLeak, 1, 1, 100);
  Every({2}, 0.1, 1, 100, 20);
  Every({3}, 1, 20, 40);
  const analyzer::Process& process = Analyze(100, kKilled, {}, /*lifetimes=*/false);
  EXPECT_TRUE(GrowthAt(process, kLeak).growing());
  EXPECT_FALSE(GrowthAt(process, {2}).growing());
  EXPECT_TRUE(GrowthAt(process, {3}).rose());
}

TEST_F(Reports, BatchesOfLongLivesLeaveNoRecordsBehind) {
  for (int cycle = 1; cycle < 12; ++cycle) {
    for (int i = 0; i < 50; ++i) Buffer(kLeak, cycle * cycle + 0.01 * i, (cycle + 1) * (cycle + 1) - 0.1);
  }
  Analyze(150, kKilled);
  int batches = 0;
  ledger_.releases.ForEach([&](uint32_t, const format::ReleaseBatch&) { ++batches; });
  EXPECT_THAT(batches, AllOf(testing::Gt(0), testing::Le(2)));
}

}  // namespace
}  // namespace cudaledger::trends
