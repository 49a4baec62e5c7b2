// "No leaks" is said only if nothing speaks against it.
#include "analyzer/render/text/summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/pipeline/analysis.h"
#include "analyzer/render/phrases.h"

namespace cudaledger::analyzer {
namespace {

struct Tally {
  void Add(const Group& group) {
    missing += CountOf(group.missing);
    grows |= group.conclusions.front().front()->conclusion.IsGrowth();
    for (const Process* process : group.processes) in_doubt |= process->conclusion.IsInDoubt();
    for (const Process* process : group.processes) {
      const std::optional<PastRise>& rise = process->conclusion.past_rise;
      rose |= rise && rise->unsettled;
    }
    strays += group.processes.size() == 1
                  ? std::ranges::count(group.processes.front()->contexts, true, &Context::stray)
                  : group.strays.size();
    const auto add_error = [&](const Error& error) { ++(error.IsMisuse() ? misuse : failed); };
    if (group.processes.size() == 1) {
      for (const Finding& finding : group.processes.front()->findings) AddFinding(finding.growth.growing());
      std::ranges::for_each(group.processes.front()->errors, add_error);
    } else {
      for (const Merged<Finding>& finding : group.findings) AddFinding(!finding.growing.empty());
      for (const Merged<Error>& error : group.errors) add_error(*error.shown.item);
    }
  }
  void AddFinding(bool is_growing) {
    ++findings;
    growing += is_growing ? 1 : 0;
  }

  uint64_t findings = 0, growing = 0, misuse = 0, failed = 0, missing = 0, strays = 0;
  bool grows = false;
  bool rose = false;
  bool in_doubt = false;
};

}  // namespace

Verdicts VerdictsOn(const Report& report, const std::vector<Group>& groups) {
  Tally tally;
  for (const Group& group : groups) tally.Add(group);
  uint64_t suppressed = 0;
  for (const RuleUse& use : report.rules) suppressed += use.sites;

  uint64_t known = 0, uncertain = 0, hidden = 0;
  bool all_since = !report.since.empty();
  for (const Process& process : report.processes) {
    known += process.known_errors.size();
    for (const Site& site : process.sites) known += site.standing.known() ? 1 : 0;
    for (const Site& site : process.sites) uncertain += site.standing.uncertain ? 1 : 0;
    for (const Error& error : process.known_errors) uncertain += error.standing.uncertain ? 1 : 0;
    hidden += process.hidden_by_broad_rules;
    all_since &= process.since_us.has_value();
  }

  const bool conclusive = IsConclusive(report);
  std::vector<std::string> parts;
  if (tally.findings != 0)
    parts.push_back(Count(tally.findings, report.has_baseline ? "new or larger finding" : "finding"));
  if (tally.growing != 0) parts.push_back(Number(tally.growing) + " growing");
  if (tally.findings == 0 && (!conclusive || hidden != 0)) parts.emplace_back("no verdict");
  if (tally.findings + tally.misuse + hidden == 0 && conclusive) {
    parts.emplace_back(report.filtered ? "nothing matches the filters"
                       : known != 0    ? "nothing new or larger"
                       : suppressed != 0 || tally.grows || tally.in_doubt || tally.missing + tally.strays != 0
                           ? "no findings"
                           : "no leaks");
  }
  if (all_since && conclusive && !parts.empty()) parts.front() += " since \"" + report.since + "\"";
  if (tally.grows && tally.growing == 0) parts.emplace_back("but the process grows");
  if (tally.rose && !tally.grows && tally.findings == 0) parts.emplace_back("but memory rose");
  if (tally.strays != 0) parts.push_back(Count(tally.strays, "stray context"));
  if (tally.misuse != 0) parts.push_back(Count(tally.misuse, "misused release"));
  if (tally.failed != 0) parts.push_back(Count(tally.failed, "failed create"));
  if (suppressed != 0) parts.push_back(Count(suppressed, "site") + " suppressed");
  if (hidden != 0) parts.push_back(Number(hidden) + " by a rule that matches only CUDA itself");
  if (known != 0) parts.push_back(Count(known, "site") + " known from the baseline");
  if (uncertain != 0) parts.push_back(Number(uncertain) + " of which may be new");
  if (tally.missing != 0) parts.push_back(Count(tally.missing, "rank") + " missing");
  if (!conclusive)
    parts.emplace_back(std::ranges::all_of(report.processes, &Process::cuda_failed_to_start)
                           ? "nothing was tracked"
                           : "tracking was incomplete");
  return {
      fmt::format("{}", fmt::join(parts, ", ")),
      tally.findings + tally.misuse + tally.missing + hidden + uncertain != 0 || tally.grows || !conclusive};
}

std::string Describe(const Gap& gap, const std::string& who) {
  const std::string details = gap.details.empty() ? "" : fmt::format(" ({})", fmt::join(gap.details, ", "));
  return fmt::format("{}{}{}{}", who, who.empty() ? "" : ": ", gap.cause, details);
}

void PrintGap(Page& page, const Gap& gap, const std::string& who) {
  page.Labelled("INCOMPLETE", Page::kAlarm, "  " + Describe(gap, who));
}

}  // namespace cudaledger::analyzer
