// cudaledger holders.
#include <fmt/format.h>
#include <unistd.h>

#include "analyzer/cli/commands/commands.h"
#include "analyzer/cli/reporting.h"
#include "analyzer/discovery/search_request.h"
#include "analyzer/ledger/header.h"

namespace cudaledger::analyzer {
namespace {

// A copy of a busy process now and then has a lock that the search needs.
constexpr int kAttempts = 3;

bool WasHeldUp(const Ledger& ledger) {
  const format::Search* search = ledger.LatestSearch();
  return search != nullptr && search->worth_repeating != 0;
}

absl::StatusOr<Ledger> Search(const OpenLedger& process) {
  for (int attempt = 1;; ++attempt) {
    if (const absl::Status answered = RequestSearch(process); !answered.ok()) return answered;
    absl::StatusOr<Ledger> ledger = process.Read();
    if (!ledger.ok() || attempt == kAttempts || !WasHeldUp(*ledger)) return ledger;
  }
}

}  // namespace

int HoldersCommand(const Invocation& invocation) {
  if (const absl::Status usable = CheckDestination(invocation, STDOUT_FILENO); !usable.ok())
    return Refuse(usable);
  absl::StatusOr<AnalysisOptions> options = AnalysisOptionsOf(invocation);
  if (!options.ok()) return Refuse(options.status());
  const absl::StatusOr<std::vector<OpenLedger>> processes = LedgersOfProcess(invocation.pid);
  if (!processes.ok()) return Refuse(processes.status());
  // The program may wait for the answer, as a notebook does. That must not look as if its growth had stopped.
  options->judge_at_unix_us = UnixMicroseconds();
  Analysis analysis(*std::move(options));
  bool failed = false;
  for (const OpenLedger& process : *processes) {
    const absl::StatusOr<Ledger> ledger = Search(process);
    absl::Status status = ledger.status();
    if (const format::Search* search = ledger.ok() ? ledger->LatestSearch() : nullptr;
        search != nullptr && search->parts == 0) {
      status = absl::FailedPreconditionError(fmt::format(
          "process {} runs no Python, and native code can be searched only if it was started with --holders",
          process.pid));
    }
    if (status.ok()) status = AddLedger(analysis, ledger);
    if (!status.ok()) failed = Refuse(status) != 0;
  }
  if (analysis.report().processes.empty()) return kUsageError;
  if (const absl::Status delivered = Deliver(analysis.report(), invocation, STDOUT_FILENO); !delivered.ok())
    return Refuse(delivered);
  return failed ? kUsageError : ExitCodeOf(analysis.report(), invocation.settings);
}

}  // namespace cudaledger::analyzer
