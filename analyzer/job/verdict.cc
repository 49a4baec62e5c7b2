// Counts what a report holds. It says "no leaks" only if nothing speaks against that.
#include "analyzer/job/group.h"

namespace cudaledger::analyzer {
namespace {

void AddGroup(const Group& group, Verdict& verdict) {
  verdict.missing_ranks += CountOf(group.missing);
  verdict.process_grows |= group.diagnoses.front().front()->diagnosis.IsGrowth();
  const auto add_error = [&](const Error& error) {
    ++(error.IsMisuse() ? verdict.misuse : verdict.failed_creates);
  };
  // One process is shown unmerged, and so is counted that way.
  if (const Process& only = *group.processes.front(); group.processes.size() == 1) {
    verdict.stray_contexts += std::ranges::count(only.contexts, true, &Context::stray);
    verdict.findings += only.findings.size();
    for (const Finding& finding : only.findings) verdict.growing += finding.growth.growing() ? 1 : 0;
    for (const Finding& finding : only.findings) verdict.lost += finding.totals.lost != 0 ? 1 : 0;
    std::ranges::for_each(only.errors, add_error);
    return;
  }
  verdict.stray_contexts += group.strays.size();
  verdict.findings += group.findings.size();
  for (const Merged<Finding>& finding : group.findings) verdict.growing += finding.growing.empty() ? 0 : 1;
  for (const Merged<Finding>& finding : group.findings) verdict.lost += finding.lost != 0 ? 1 : 0;
  for (const Merged<Error>& error : group.errors) add_error(*error.shown.item);
}

// Whether memory rose in a way that looks like a leak, and has only gone quiet.
bool MayRiseAgain(const Process& process) {
  return (process.diagnosis.past_rise && process.diagnosis.past_rise->unsettled) ||
         std::ranges::any_of(process.risen,
                             [](const Finding& line) { return line.growth.evidence.repeated; });
}

void AddProcess(const Process& process, Verdict& verdict) {
  const auto add = [&](const BaselineStatus& baseline) {
    verdict.known += baseline.known() ? 1 : 0;
    verdict.uncertain += baseline.uncertain ? 1 : 0;
  };
  for (const Site& site : process.sites) add(site.baseline);
  for (const Error& error : process.known_errors) add(error.baseline);
  verdict.hidden_by_broad_rules += process.hidden_by_broad_rules;
  for (const Pool& pool : process.pools) {
    if (!pool.why_no_verdict.empty()) verdict.unseen_caches.insert(TitleOf(pool));
  }
  verdict.memory_rose |= MayRiseAgain(process);
}

bool MayComeFromLeak(const Error& error) { return error.in_pool && error.cause == Error::kUnknown; }

// What libraries keep leaks only by growing, and the run is too short to tell that.
bool IsUnjudged(const Process& process) {
  const bool keeps_something = !process.held.empty() || !process.pools.empty();
  return process.diagnosis.causes.front().type == Cause::kTooShort && NeedsTrend(process) && keeps_something;
}

Verdict::Outcome OutcomeOf(const Report& report, const Verdict& verdict) {
  if (verdict.findings != 0) return Verdict::kFindings;
  if (!IsConclusive(report) || verdict.hidden_by_broad_rules != 0) return Verdict::kNoVerdict;
  if (verdict.misuse != 0) return Verdict::kOnlyMisuse;
  if (report.filtered) return Verdict::kNothingMatches;
  if (verdict.known != 0) return Verdict::kNothingNew;
  const bool in_doubt = verdict.process_grows || verdict.memory_rose || !verdict.unseen_caches.empty() ||
                        verdict.suppressed + verdict.missing_ranks + verdict.stray_contexts != 0 ||
                        std::ranges::any_of(report.processes, &Process::attached) ||
                        std::ranges::any_of(report.processes, IsUnjudged) ||
                        std::ranges::any_of(report.processes, &Diagnosis::IsInDoubt, &Process::diagnosis) ||
                        CountErrorsIf(report, MayComeFromLeak) != 0;
  return in_doubt ? Verdict::kNoFindings : Verdict::kNoLeaks;
}

}  // namespace

Verdict VerdictOn(const Report& report, const std::vector<Group>& groups) {
  Verdict verdict;
  for (const Group& group : groups) AddGroup(group, verdict);
  for (const Process& process : report.processes) AddProcess(process, verdict);
  for (const RuleUse& use : report.rules) verdict.suppressed += use.sites;
  verdict.outcome = OutcomeOf(report, verdict);
  verdict.alarming = verdict.outcome <= Verdict::kOnlyMisuse || verdict.process_grows ||
                     verdict.missing_ranks + verdict.uncertain + CountErrorsIf(report, LeadsReport) != 0;
  return verdict;
}

}  // namespace cudaledger::analyzer
