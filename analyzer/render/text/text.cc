// The text report: what happened, what matters most, and one summary line.
#include "analyzer/render/text/text.h"

#include <fmt/format.h>

#include "analyzer/render/phrases.h"
#include "analyzer/render/process_phrases.h"
#include "analyzer/render/text/blocks.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kRulesShown = 8;
constexpr size_t kProblemsShown = 5;
constexpr size_t kGroupsInFull = 3;
constexpr size_t kGroupsInAll = 12;

bool WantsDetail(const Page& page) { return page.options().all || page.options().list; }

void PrintProblems(Page& page, const Report& report, const std::vector<Group>& groups) {
  size_t problems = 0;
  const auto fits = [&] {
    return ++problems <= kProblemsShown || WantsDetail(page) || report.processes.size() == 1;
  };
  for (const std::string& problem : report.unreadable) {
    if (fits()) page.Labelled("INCOMPLETE", Page::kAlarm, "  " + problem);
  }
  for (const Group& group : groups) {
    for (const Merged<TrackingGap>& gap : group.gaps) {
      if (fits())
        PrintGap(page, *gap.shown.item, report.processes.size() > 1 ? Who(group, gap.processes) : "");
    }
  }
  if (!fits() && problems > kProblemsShown + 1)
    page.Line(fmt::format("... and {} more; --all shows them.", Number(problems - kProblemsShown - 1)),
              Page::kFaint);
}

void PrintGroups(Page& page, const std::vector<Group>& groups) {
  const bool unlimited = WantsDetail(page) || page.options().top;
  for (size_t i = 0; i < groups.size() && (unlimited || i < kGroupsInAll); ++i) {
    const Group& group = groups[i];
    if (!unlimited &&
        ((i >= kGroupsInFull && NeedsAttention(group)) || (groups.size() > 1 && IsIdle(group)))) {
      if (i <= kGroupsInFull) page.BlankLine();
      PrintGroupBriefly(page, group);
    } else if (WantsDetail(page) || group.processes.size() == 1) {
      for (const Process* process : group.processes) {
        if (i != 0 || process != group.processes.front()) page.BlankLine();
        PrintProcess(page, *process);
      }
      PrintMissingRanks(page, group);
    } else {
      if (i != 0) page.BlankLine();
      PrintGroup(page, group);
    }
  }
  if (!unlimited && groups.size() > kGroupsInAll)
    page.Line("... and more programs; --all shows them.", Page::kFaint);
}

void PrintRules(Page& page, const Report& report) {
  std::vector<std::string> unused;
  size_t used = 0;
  for (const RuleUse& use : report.rules) {
    if (use.sites == 0) {
      unused.push_back(fmt::format("{} ({})", use.rule, use.place));
    } else if (used++ < kRulesShown || page.options().all) {
      const std::string count =
          use.count == 0 ? "growth" : (use.estimated ? "about " : "") + Number(use.count);
      page.Line(fmt::format("Suppressed by {}: {} at {}{}", use.rule, count, Count(use.sites, "site"),
                            use.bytes != 0 ? ", " + Size(use.bytes) : ""));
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

void PrintSummary(Page& page, const MergedReport& merged) {
  const Report& report = merged.report;
  std::string where;
  if (report.processes.size() == 1 && !report.processes[0].ledger.empty())
    where = " Ledger: " + report.processes[0].ledger;
  if (report.processes.size() > 1)
    where = fmt::format(" {}{}{}", Count(report.processes.size(), "ledger"),
                        report.folder.empty() ? "." : " in ", report.folder);
  page.Labelled("SUMMARY:", merged.verdict.alarming ? Page::kAlarm : Page::kGood,
                fmt::format(" {}.{}", VerdictWords(merged), where));
}

}  // namespace

void RenderText(const MergedReport& merged, const RenderOptions& options, std::ostream& out) {
  const Report& report = merged.report;
  Page page(out, options);
  if (report.processes.empty() && report.unreadable.empty()) {
    page.Labelled(
        "cudaledger: ", Page::kStrong,
        fmt::format(
            "no process was seen to call CUDA, or its ledger in {} could not be written or was deleted",
            report.folder));
    page.Line("If the program does use CUDA, `cudaledger doctor PROGRAM` may tell why it was not seen.");
  }
  if (!report.processes.empty() && SawNoCuda(report)) {
    page.Labelled("NOT TRACKED", Page::kAlarm, "  CUDA failed to start");
  }
  PrintProblems(page, report, merged.groups);
  if (report.command) {
    page.Labelled("cudaledger: ", Page::kStrong,
                  fmt::format("{} ({}) {}", CommandOf(*report.command, options), WhoIs(*report.command),
                              DescribeEnding(*report.command)));
  }
  PrintGroups(page, merged.groups);
  PrintRules(page, report);
  if (report.older_ledgers != 0)
    page.Line(fmt::format("Left out: {}. To read one, name its file.",
                          Count(report.older_ledgers, "older ledger")));
  PrintSummary(page, merged);
}

}  // namespace cudaledger::analyzer
