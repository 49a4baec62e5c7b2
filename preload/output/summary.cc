// Decides who prints the summary, if anyone.
#include "preload/base/console.h"
#include "preload/base/environment.h"
#include "preload/core/ledger_access.h"
#include "preload/output/analyzer_process.h"
#include "preload/output/ledger_folder.h"
#include "preload/output/messages.h"

namespace cudaledger::preload {

void PrintSummary(Ledger& ledger, bool interrupted) {
  const ScopedBlockSignals blocked;
  WarnIfIncomplete(ledger);
  const Scratch<Path> path;
  const bool quiet = NumberSetting(Setting::kQuiet) != 0;
  if (!path) return quiet ? void() : PrintPlainSummary(ledger, "", interrupted);

  const bool has_file = MoveLedgerToOutput(ledger.file, *path) || ledger.file.Locate(*path);
  if (!has_file && !path->empty() && ledger.file.header().identity.inode != 0) {
    PrintLine("cudaledger: warning: the ledger %s was deleted, or can no longer be reached", path->c_str());
  }
  // `cudaledger run` asks for quiet, but it cannot report a ledger that has no file.
  const bool reported_elsewhere = has_file || *TextSetting(Setting::kRunId) == '\0';
  if ((quiet && reported_elsewhere) || !StandardErrorIsOurs()) return;

  const char* file = has_file ? path->c_str() : nullptr;
  if (RunAnalyzer(ledger, file, "exit-summary", nullptr, STDERR_FILENO) == AnalyzerResult::kDone) return;
  PrintPlainSummary(ledger, has_file ? path->c_str() : "", interrupted);
}

void PrintSummaryOfWorker(Ledger& ledger) {
  if ((ledger.file.header().job_info.flags & format::JobInfo::kWorker) == 0) return;
  // _exit stops every thread at once, so none may get time to act. It may be called by a signal handler.
  if (OtherThreadsAreAtRest()) PrintSummary(ledger, true);
}

}  // namespace cudaledger::preload
