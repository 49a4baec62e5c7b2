// Counts the verdicts on every shape, and holds them to the targets. --gtest_random_seed=N draws other
// programs.
#include "tests/unit/trends/shapes.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <fstream>

#include "analyzer/pipeline/analysis.h"
#include "tests/unit/analyzer/fixtures/sample_ledger.h"

namespace cudaledger::trends {
namespace {

using analyzer::Trend;

constexpr int kRunsOfEachShape = 20;

struct Counts {
  int runs = 0, found = 0, still_leaking = 0, growing = 0;
};

// The gravest verdict at the leaking line, or at any line of a healthy program.
Trend::Verdict VerdictOn(const std::string& ledger, bool leaks) {
  analyzer::Analysis analysis({});
  analysis.Add(analyzer::ReadBytes(ledger).value());
  Trend::Verdict gravest = Trend::kTooShort;
  for (const analyzer::Site& site : analysis.report().processes.front().sites) {
    if (!leaks || site.stack.Blamed()->line == kLeak.line) gravest = std::max(gravest, site.growth.verdict);
  }
  return gravest;
}

// Stops the program once, for between a twentieth of its running time and five times that time.
void Pause(Draft& draft) {
  const double length = draft.seconds * draft.Magnitude(0.05, 5);
  draft.Pause(draft.At(draft.Between(0.1, 0.9)), length);
  draft.seconds += length;
}

// With TREND_LEDGERS set, the ledgers are also written into that folder, for another analyzer to read.
Counts Play(std::span<const Shape> shapes, bool leaks, bool paused = false) {
  Counts all;
  for (const Shape& shape : shapes) {
    const Counts before = all;
    for (int run = 0; run < kRunsOfEachShape; ++run) {
      Draft draft(format::MixText(format::Mix(format::Mix(1, GTEST_FLAG_GET(random_seed)), run), shape.name));
      draft.Load({1}, draft.ready, 10);
      shape.write(draft);
      if (paused) Pause(draft);
      const std::string ledger = draft.Run(draft.seconds, draft.ending);
      const Trend::Verdict verdict = VerdictOn(ledger, leaks);
      ++all.runs;
      all.found += verdict >= Trend::kRose;
      all.still_leaking += draft.still_leaking;
      all.growing += draft.still_leaking && verdict == Trend::kGrowing;
      if (const char* folder = std::getenv("TREND_LEDGERS")) {
        const char* truth = !leaks ? "healthy" : draft.still_leaking ? "leaking" : "stopped";
        std::ofstream(
            fmt::format("{}/{}.{}{}.{}.ledger", folder, truth, shape.name, paused ? ", paused" : "", run))
            << ledger;
      }
    }
    fmt::print("{:<36} growing or rose {:>3}, growing {:>3}, of {}\n", shape.name, all.found - before.found,
               all.growing - before.growing, kRunsOfEachShape);
  }
  fmt::print("{}: {} runs, {} growing or rose, {} growing of {}\n", leaks ? "leaking" : "healthy", all.runs,
             all.found, all.growing, all.still_leaking);
  return all;
}

TEST(Shapes, LeaksAreFound) {
  const Counts counts = Play(LeakingShapes(), true);
  EXPECT_GE(100 * counts.found, 98 * counts.runs);
  EXPECT_GE(100 * counts.growing, 95 * counts.still_leaking);
}

TEST(Shapes, MostLeaksAreFoundDespiteAPause) {
  const Counts counts = Play(LeakingShapes(), true, /*paused=*/true);
  EXPECT_GE(100 * counts.found, 92 * counts.runs);
}

TEST(Shapes, APauseSeldomMakesAHealthyProgramGrow) {
  const Counts counts = Play(HealthyShapes(), false, /*paused=*/true);
  EXPECT_LE(100 * counts.growing, 3 * counts.runs);
}

TEST(Shapes, HealthyProgramsDoNotGrow) {
  const Counts counts = Play(HealthyShapes(), false);
  EXPECT_LE(100 * counts.growing, counts.runs);
}

}  // namespace
}  // namespace cudaledger::trends
