// The summary that the preload asks for at exit. Its stdout is the program's stderr. If it fails, the
// preload prints a plain one.
#include <unistd.h>

#include <iostream>

#include "analyzer/cli/commands/commands.h"
#include "analyzer/cli/embed_symbols.h"
#include "analyzer/cli/progress.h"
#include "analyzer/cli/reporting.h"
#include "analyzer/discovery/listing.h"
#include "analyzer/job/group.h"
#include "analyzer/job/summary_lock.h"
#include "analyzer/ledger/reader.h"
#include "analyzer/render/phrases.h"

namespace cudaledger::analyzer {
namespace {

bool PrintWhole(const Report& report, const Invocation& invocation,
                const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings)
    std::cout << "cudaledger: warning: " << Printable(warning) << '\n';
  return Deliver(report, invocation, STDOUT_FILENO).ok();
}

// Of the ranks or workers on a host, the first to end prints everything, and the others what is new.
bool PrintUnderLock(const Report& report, const Invocation& invocation,
                    const std::vector<std::string>& warnings) {
  const Process& process = report.processes.front();
  if (!process.rank_info.record.HasSiblings() || process.ledger.empty())
    return PrintWhole(report, invocation, warnings);
  const Settings& settings = invocation.settings;
  const SummaryLock lock(process.ledger, process.rank_info.record, STDOUT_FILENO);
  const UnreportedFindings unreported = UnreportedOf(process, lock.printed());
  if (lock.earlier() == 0 || settings.IsOn(Setting::kAll) || settings.IsOn(Setting::kList) ||
      settings.IsOn(Setting::kGenSuppressions)) {
    if (!PrintWhole(report, invocation, warnings)) return false;
  } else {
    RenderOptions options = RenderOptionsOf(settings);
    options.colour = WantsColour(STDOUT_FILENO);
    RenderUnreported(MergeReport(report), unreported, lock.earlier(), options, std::cout);
    if (!std::cout.flush()) return false;
  }
  lock.MarkPrinted(unreported.amounts);
  return true;
}

// A launcher such as torchrun ends last, and its own "no leaks" would be taken for the job's. This also tells
// of the ranks that were killed.
void AddDescendants(Analysis& analysis, const Ledger& ledger) {
  const format::JobInfo own = analysis.report().processes.front().rank_info.record;
  if (own.HasSiblings() || ledger.path.empty()) return;
  for (const Listed& listed : ListBeside(ledger.path)) {
    if (!listed.job_info.HasSiblings() || !listed.job_info.DescendsFrom(own)) continue;
    AddLedger(analysis, ReadLedger(listed.path)).IgnoreError();
    analysis.report().folder = std::filesystem::path(ledger.path).parent_path();
  }
}

}  // namespace

int ExitSummaryCommand(const Invocation& invocation) {
  const Progress progress(STDOUT_FILENO);
  Progress::SayLedger(0, 1);
  const absl::StatusOr<Ledger> ledger = ReadPreloadsLedger(invocation.operands);
  if (!ledger.ok()) return kUsageError;
  std::vector<std::string> warnings;
  absl::StatusOr<AnalysisOptions> options = AnalysisOptionsOf(invocation.settings, warnings);
  if (!options.ok()) warnings.emplace_back(options.status().message());
  Analysis analysis(std::move(options).value_or(AnalysisOptions()));
  analysis.Add(*ledger);
  AddDescendants(analysis, *ledger);
  Progress::Hide();
  const bool printed = PrintUnderLock(analysis.report(), invocation, warnings);
  // Last, since a thread of the program that makes the ledger grow may take the room. If it fails, the
  // ledger still reads with its binaries.
  EmbedSymbols(*ledger, analysis.symbolizer(), invocation.settings).IgnoreError();
  return printed ? 0 : kUsageError;
}

}  // namespace cudaledger::analyzer
