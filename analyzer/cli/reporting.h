// What the commands that print a report share.
#pragma once

#include <functional>
#include <span>

#include "analyzer/cli/commands/commands.h"
#include "analyzer/pipeline/analysis.h"
#include "analyzer/render/formats.h"

namespace cudaledger::analyzer {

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

// 0, or the --error-exitcode that the report calls for.
int Verdict(const Report& report, const Settings& settings);

}  // namespace cudaledger::analyzer
