// cudaledger diff.
#include "analyzer/compare/diff.h"

#include <unistd.h>

#include "analyzer/cli/commands/commands.h"
#include "analyzer/cli/inputs.h"
#include "analyzer/cli/progress.h"
#include "analyzer/cli/reporting.h"

namespace cudaledger::analyzer {

int DiffCommand(const Invocation& invocation) {
  const Progress progress(STDERR_FILENO);
  const Settings& settings = invocation.settings;
  absl::StatusOr<AnalysisOptions> options = AnalysisOptionsOf(settings);
  if (!options.ok()) return Refuse(options.status());
  options->keep_released_calls = true;
  Analysis sides[] = {Analysis(*options), Analysis(*options)};
  bool whole = true;
  for (size_t side = 0; side < std::size(sides); ++side) {
    const std::string& operand = invocation.operands[side];
    const Input input = AddOperands(sides[side], {operand}, settings);
    if (input == Input::kUnreadable) return kUsageError;
    if (sides[side].report().processes.empty())
      return Refuse(absl::NotFoundError(operand + ": there is no ledger in this folder to compare"));
    whole &= input == Input::kRead;
  }
  const Changes changes = Compare(sides[0].report(), sides[1].report());
  if (invocation.format == "json" || !invocation.output_file.empty()) ComplainOfWarnings(*changes.after);
  const auto render = invocation.format == "json" ? RenderDiffJson : RenderDiffText;
  const absl::Status delivered =
      Deliver([&](const RenderOptions& how, std::ostream& out) { render(changes, how, out); }, invocation,
              STDOUT_FILENO);
  if (!delivered.ok()) return Refuse(delivered);
  if (!whole) return kUsageError;
  return ExitCodeOf(changes, settings);
}

}  // namespace cudaledger::analyzer
