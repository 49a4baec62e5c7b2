// What the commands that print a report share.
#pragma once

#include <functional>

#include "analyzer/cli/invocation.h"
#include "analyzer/pipeline/analysis.h"
#include "analyzer/render/export/export.h"
#include "analyzer/render/html/html.h"
#include "analyzer/render/json/json.h"
#include "analyzer/render/text/text.h"

namespace cudaledger::analyzer {

struct Format {
  // With kNoVerdict, its viewers would not show that tracking was incomplete.
  enum Trait : uint8_t { kBinary = 1, kNoVerdict = 2, kDrawsSeries = 4 };
  bool Is(Trait trait) const { return (traits & trait) != 0; }

  const char* name;
  Renderer render;
  std::string_view endings;  // Of the names of files that are taken to be in it, separated by spaces.
  unsigned traits = 0;
};

inline constexpr Format kFormats[] = {
    {"text", RenderText, ""},
    {"json", RenderJson, ".json"},
    {"html", RenderHtml, ".html .htm", Format::kDrawsSeries},
    {"pprof", RenderPprof, ".pprof .pb.gz", Format::kBinary | Format::kNoVerdict},
    {"folded", RenderFolded, ".folded", Format::kNoVerdict},
    {"trace", RenderTrace, ""},
    {"junit", RenderJunit, ".xml"},
    {"prometheus", RenderPrometheus, ".prom"},
};

// The format that a file's name implies, or else text.
const Format& FormatOfFile(const std::string& name);

absl::StatusOr<SearchPaths> SearchPathsOf(const Settings& settings);

// Reads the suppression files and the baseline. Warnings about variables are added to `warnings`.
absl::StatusOr<AnalysisOptions> AnalysisOptionsOf(const Settings& settings,
                                                  std::vector<std::string>& warnings);
// The same, with the warnings printed.
absl::StatusOr<AnalysisOptions> AnalysisOptionsOf(const Settings& settings);

// The same for a command that takes --format.
absl::StatusOr<AnalysisOptions> AnalysisOptionsOf(const Invocation& invocation);

// For the commands that the preload runs: the ledger named, or else the one on stdin.
absl::StatusOr<Ledger> ReadPreloadsLedger(std::span<const std::string> operands);

// Without colour.
RenderOptions RenderOptionsOf(const Settings& settings);
bool WantsColour(int fd);

// Adds the ledger, or notes it as unreadable. The status is not OK if it was that, or cut short.
absl::Status AddLedger(Analysis& analysis, const absl::StatusOr<Ledger>& ledger);

// Not OK if the report could not be written to `fd` in the format asked for.
absl::Status CheckDestination(const Invocation& invocation, int fd);

// Prints the report's warnings on stderr, unless they have been printed there before.
void ComplainOfWarnings(const Report& report);

// To the invocation's file if it has one; else to `fd`, which is stdout or stderr.
absl::Status Deliver(const Report& report, const Invocation& invocation, int fd);
absl::Status Deliver(const std::function<void(const RenderOptions&, std::ostream&)>& render,
                     const Invocation& invocation, int fd);

// 0, or the --error-exitcode if the report or the comparison fails.
template <class ReportOrDiff>
int ExitCodeOf(const ReportOrDiff& result, const Settings& settings) {
  const bool fails = Fails(result, settings.List(Setting::kFailOn));
  return fails ? static_cast<int>(settings.Number(Setting::kErrorExitcode).value_or(0)) : 0;
}

}  // namespace cudaledger::analyzer
