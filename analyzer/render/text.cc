// The text report: what happened, what matters most, and one summary line.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/findings/analysis.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/text_process.h"

namespace cudaledger {
namespace {

constexpr size_t kRulesShown = 8;

void PrintGaps(Page& page, const Process& process, bool name_process) {
  for (const Gap& gap : process.gaps) {
    const std::string details = gap.details.empty() ? "" : fmt::format(" ({})", fmt::join(gap.details, ", "));
    page.Labelled("INCOMPLETE", Page::kAlarm,
                  fmt::format("  {}{}{}", name_process ? fmt::format("pid {}: ", process.pid) : "", gap.cause,
                              details));
  }
}

void PrintRules(Page& page, const Report& report) {
  std::vector<std::string> unused;
  size_t used = 0;
  for (const RuleUse& use : report.rules) {
    if (use.sites == 0) {
      unused.push_back(fmt::format("{} ({})", use.rule, use.place));
    } else if (used++ < kRulesShown || page.options().all) {
      page.Line(fmt::format("Suppressed by {}: {} at {}{}", use.rule, Number(use.count),
                            Count(use.sites, "site"), use.bytes != 0 ? ", " + Size(use.bytes) : ""));
    }
  }
  if (used > kRulesShown && !page.options().all)
    page.Line(fmt::format("... and by {}.", Count(used - kRulesShown, "more rule")), Page::kFaint);
  if (unused.size() > kRulesShown && !page.options().all) {
    unused[kRulesShown] = fmt::format("and {} more", unused.size() - kRulesShown);
    unused.resize(kRulesShown + 1);
  }
  if (!unused.empty()) page.Line(fmt::format("Unused suppression rules: {}", fmt::join(unused, ", ")));
}

void PrintSummary(Page& page, const Report& report) {
  uint64_t findings = 0, misuse = 0, failed = 0, suppressed = 0;
  for (const Process& process : report.processes) {
    findings += process.findings.size();
    for (const Error& error : process.errors) ++(error.IsMisuse() ? misuse : failed);
  }
  for (const RuleUse& use : report.rules) suppressed += use.sites;

  const bool conclusive = IsConclusive(report);
  std::vector<std::string> parts;
  if (findings != 0) parts.push_back(Count(findings, "finding"));
  if (findings == 0 && !conclusive) parts.emplace_back("no verdict");
  if (findings + misuse == 0 && conclusive) {
    parts.emplace_back(report.filtered   ? "nothing matches the filters"
                       : suppressed != 0 ? "no findings"
                                         : "no leaks");
  }
  if (misuse != 0) parts.push_back(Count(misuse, "misused release"));
  if (failed != 0) parts.push_back(Count(failed, "failed create"));
  if (suppressed != 0) parts.push_back(Count(suppressed, "site") + " suppressed");
  if (!conclusive)
    parts.emplace_back(std::ranges::all_of(report.processes, &Process::cuda_failed_to_start)
                           ? "nothing was tracked"
                           : "tracking was incomplete");

  std::string where;
  if (report.processes.size() == 1 && !report.processes[0].ledger.empty())
    where = " Ledger: " + report.processes[0].ledger;
  if (report.processes.size() > 1)
    where = fmt::format(" {}{}{}", Count(report.processes.size(), "ledger"),
                        report.folder.empty() ? "." : " in ", report.folder);
  page.Labelled("SUMMARY:", findings + misuse != 0 || !conclusive ? Page::kAlarm : Page::kGood,
                fmt::format(" {}.{}", fmt::join(parts, ", "), where));
}

}  // namespace

void RenderText(const Report& report, const RenderOptions& options, std::ostream& out) {
  Page page(out, options);
  if (report.processes.empty() && report.unreadable.empty()) {
    page.Labelled(
        "cudaledger: ", Page::kStrong,
        fmt::format("no process was seen to call CUDA, or none could write a ledger in {}", report.folder));
    page.Line("If the program does use CUDA, `cudaledger doctor PROGRAM` may tell why it was not seen.");
  }
  if (!report.processes.empty() && std::ranges::all_of(report.processes, &Process::cuda_failed_to_start)) {
    page.Labelled("NOT TRACKED", Page::kAlarm, "  CUDA failed to start");
  }
  for (const std::string& problem : report.unreadable)
    page.Labelled("INCOMPLETE", Page::kAlarm, "  " + problem);
  for (const Process& process : report.processes) PrintGaps(page, process, report.processes.size() > 1);

  for (const Process& process : report.processes) {
    if (&process != &report.processes.front()) page.Gap();
    PrintProcess(page, process);
  }
  PrintRules(page, report);
  if (report.older_ledgers != 0)
    page.Line(fmt::format("Left out: {}. To read one, name its file.",
                          Count(report.older_ledgers, "older ledger")));
  PrintSummary(page, report);
}

}  // namespace cudaledger
