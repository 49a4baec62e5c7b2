// The summary that the preload asks for at exit. Its stdout is the program's stderr. If it fails, the
// preload prints a plain one.
#include <unistd.h>

#include <iostream>

#include "analyzer/cli/keep_symbols.h"
#include "analyzer/cli/reporting.h"
#include "analyzer/read/reader.h"
#include "analyzer/render/phrases.h"

namespace cudaledger {

int ExitSummaryCommand(const Invocation& invocation) {
  const absl::StatusOr<Ledger> ledger = invocation.operands.empty() ? ReadLedger(File(STDIN_FILENO), "")
                                                                    : ReadLedger(invocation.operands.front());
  if (!ledger.ok()) return kUsageError;
  std::vector<std::string> warnings;
  absl::StatusOr<AnalysisOptions> options = AnalysisOptionsOf(invocation.settings, warnings);
  if (!options.ok()) warnings.emplace_back(options.status().message());
  for (const std::string& warning : warnings)
    std::cout << "cudaledger: warning: " << Printable(warning) << '\n';
  Analysis analysis(std::move(options).value_or(AnalysisOptions()));
  analysis.Add(*ledger);
  const absl::Status delivered = Deliver(analysis.report(), invocation, STDOUT_FILENO);
  // Last, since a thread of the program that makes the ledger grow may take the room. If it fails, the
  // ledger still reads with its binaries.
  KeepSymbols(*ledger, analysis.symbolizer(), invocation.settings).IgnoreError();
  return delivered.ok() ? 0 : kUsageError;
}

}  // namespace cudaledger
