// cudaledger report.
#include <unistd.h>

#include "analyzer/cli/inputs.h"
#include "analyzer/cli/progress.h"
#include "analyzer/cli/reporting.h"

namespace cudaledger {

int ReportCommand(const Invocation& invocation) {
  const Progress progress(STDERR_FILENO);
  absl::StatusOr<AnalysisOptions> options = AnalysisOptionsOf(invocation.settings);
  if (!options.ok()) return Refuse(options.status());
  Analysis analysis(*std::move(options));
  const Input input = invocation.pid != 0 ? AddProcess(analysis, invocation.pid)
                                          : AddOperands(analysis, invocation.operands, invocation.settings);
  if (input == Input::kUnreadable) return kUsageError;
  const Report& report = analysis.report();
  if (const absl::Status delivered = Deliver(report, invocation, STDOUT_FILENO); !delivered.ok())
    return Refuse(delivered);
  return input == Input::kRead ? Verdict(report, invocation.settings) : kUsageError;
}

}  // namespace cudaledger
