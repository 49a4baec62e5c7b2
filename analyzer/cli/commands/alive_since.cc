// What the preload runs for cudaledger_alive_since. It prints the fields of a cudaledger_alive, then the
// text.
#include <iostream>
#include <sstream>

#include "analyzer/cli/commands/commands.h"
#include "analyzer/cli/reporting.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/text/blocks.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kMaxLeftInFull = 8;

int CannotTell(const absl::Status& status) {
  std::cout << "0 0 0 0\nCannot tell: " << Printable(std::string(status.message())) << '\n';
  return 0;
}

int AnswerAliveSince(const Invocation& invocation, bool tensors) {
  absl::StatusOr<Ledger> ledger = ReadPreloadsLedger(std::span(invocation.operands).subspan(1));
  if (!ledger.ok()) return CannotTell(ledger.status());
  absl::StatusOr<AnalysisOptions> options = AnalysisOptionsOf(invocation.settings);
  if (!options.ok()) return CannotTell(options.status());
  options->since = invocation.operands.front() + "us";
  options->blocks_are_unreleased = tensors;
  // Neither growth nor the checkpoint's own name is what was asked.
  ledger->history = {};
  ledger->checkpoints = {};
  Analysis analysis(*std::move(options));
  analysis.Add(*ledger);
  const Process& process = analysis.report().processes.front();

  std::ostringstream text;
  const RenderOptions how = RenderOptionsOf(invocation.settings);
  Page page(text, how);
  Totals totals;
  size_t reclaimed = 0;
  for (size_t shown = 0; const Finding& finding : process.findings) {
    const Site& site = process.MainSite(finding);
    // Their number is not given, since it includes those from before.
    if (site.status == Status::kReclaimed && Fails(site, how.fail_on)) {
      ++reclaimed;
      page.BlankLine();
      page.Line(std::string("RECLAIMED  ") + site.kind->plural +
                " that only the end of their context released");
      page.Stack("made in", site.stack, 3);
    }
    if (site.status != Status::kUnreleased) continue;
    totals.Add(finding.totals);
    for (const size_t number : finding.explained) totals.Add(process.sites[number].totals);
    if (shown++ < kMaxLeftInFull) {
      PrintBlock(page, process, finding);
    } else {
      PrintBriefly(page, process, finding);
    }
  }
  for (const TrackingGap& gap : process.gaps) page.Line("Cannot tell: " + gap.cause + ".");
  bool known = process.gaps.empty();
  for (const Pool& pool : process.pools) {
    if (!tensors || pool.why_no_verdict.empty()) continue;
    page.Line("Cannot tell what is inside " + TitleOf(pool) + ": " + pool.why_no_verdict + ".");
    known = false;
  }
  std::cout << totals.count << ' '
            << totals.footprint - std::min(totals.footprint, totals.device_cost + totals.owned_host_bytes)
            << ' ' << known << ' ' << reclaimed << '\n'
            << text.view();
  return std::cout.flush() ? 0 : kUsageError;
}

}  // namespace

int AliveSinceCommand(const Invocation& invocation) {
  return AnswerAliveSince(invocation, /*tensors=*/false);
}

int TensorsAliveSinceCommand(const Invocation& invocation) {
  return AnswerAliveSince(invocation, /*tensors=*/true);
}

}  // namespace cudaledger::analyzer
