// cudaledger report.
#include <fmt/format.h>
#include <unistd.h>

#include "analyzer/cli/commands/commands.h"
#include "analyzer/cli/inputs.h"
#include "analyzer/cli/progress.h"
#include "analyzer/cli/reporting.h"

namespace cudaledger::analyzer {
namespace {

// A checkpoint that no process reached is more likely a slip.
absl::Status CheckSince(const Report& report) {
  constexpr size_t kMaxListed = 8;
  std::set<std::string> names;
  for (const Process& process : report.processes) {
    if (report.since.empty() || process.since_us) return absl::OkStatus();
    for (const Checkpoint& checkpoint : process.checkpoints) {
      if (names.size() < kMaxListed) names.insert('"' + checkpoint.name + '"');
    }
  }
  if (report.processes.empty()) return absl::OkStatus();
  return absl::NotFoundError(fmt::format(
      "--since: \"{}\" is neither a checkpoint nor a time within the run, such as 90s. {}{}.", report.since,
      names.empty() ? "The program marked no checkpoints" : "Its checkpoints include ",
      fmt::join(names, ", ")));
}

}  // namespace

int ReportCommand(const Invocation& invocation) {
  const Progress progress(STDERR_FILENO);
  if (const absl::Status usable = CheckDestination(invocation, STDOUT_FILENO); !usable.ok())
    return Refuse(usable);
  absl::StatusOr<AnalysisOptions> options = AnalysisOptionsOf(invocation);
  if (!options.ok()) return Refuse(options.status());
  Analysis analysis(*std::move(options));
  const Input input = invocation.pid != 0 ? AddProcess(analysis, invocation.pid)
                                          : AddOperands(analysis, invocation.operands, invocation.settings);
  if (input == Input::kUnreadable) return kUsageError;
  const Report& report = analysis.report();
  if (const absl::Status reached = CheckSince(report); !reached.ok()) return Refuse(reached);
  if (const absl::Status delivered = Deliver(report, invocation, STDOUT_FILENO); !delivered.ok())
    return Refuse(delivered);
  return input == Input::kRead ? ExitCodeOf(report, invocation.settings) : kUsageError;
}

}  // namespace cudaledger::analyzer
