// The passes from a ledger to a process's report, in their order. No other file runs a pass.
#include "analyzer/pipeline/analysis.h"

#include "analyzer/findings/passes.h"
#include "analyzer/growth/forecast.h"
#include "analyzer/growth/site_growth.h"
#include "analyzer/memory/passes.h"
#include "analyzer/pipeline/describe.h"
#include "analyzer/pools/passes.h"
#include "analyzer/suppress/suppress.h"
#include "config/settings.h"

namespace cudaledger::analyzer {

Analysis::Analysis(AnalysisOptions options) : options_(std::move(options)), symbolizer_(options_.paths) {
  for (const Rule& rule : options_.rules) report_.rules.push_back({rule.Title(), rule.place});
  report_.filtered = !options_.kinds.empty() || !options_.devices.empty();
  report_.has_baseline = options_.baseline.has_value();
  report_.since = options_.since;
}

void Analysis::Filter(Process& process) const {
  const auto other_device = [&](int device) {
    return !options_.devices.empty() && !options_.devices.contains(device);
  };
  const auto other_kind = [&](const KindInfo& kind) {
    return !options_.kinds.empty() && std::ranges::none_of(options_.kinds, [&](std::string_view name) {
      return IsCoveredBy(kind, name);
    });
  };
  std::erase_if(process.sites,
                [&](const Site& site) { return other_device(site.device) || other_kind(*site.kind); });
  std::erase_if(process.errors, [&](const Error& error) {
    return other_device(error.device) ||
           (other_kind(*error.kind) && (error.related_kind == nullptr || other_kind(*error.related_kind)));
  });
  std::erase_if(process.contexts, [&](const Context& context) {
    return other_device(context.record.device) ||
           other_kind(Info(context.record.primary != 0 ? Kind::kPrimaryContext : Kind::kContext));
  });
}

void Analysis::Add(const Ledger& ledger) {
  symbolizer_.Learn(ledger);
  const StackReader stacks(ledger, symbolizer_, options_.mine);
  const History history = ReadHistory(ledger);

  // 1. Collect what the ledger holds.
  Process process = DescribeProcess(ledger, history, options_.since);
  CollectSites(ledger, history, stacks, site_cache_, options_.keep_handles, process);
  process.errors = CollectErrors(ledger, stacks);
  CollectPools(ledger, history, stacks, site_cache_, process);
  AddPoolFailures(ledger, stacks, process);
  if (options_.blocks_are_unreleased) TreatBlocksAsUnreleased(process);

  // 2. Find what grows, and explain the measured memory. This needs every site, so nothing is hidden yet.
  Run run = RunOf(history, process);
  if (options_.judge_at_unix_us > process.start_unix_us)
    run.period.end = std::min(run.period.end, Seconds(options_.judge_at_unix_us - process.start_unix_us));
  DetectSiteGrowth(ledger, history, run, process);
  ExplainCacheGrowth(process);
  FindCausesOfFailures(history, process);
  for (Site& site : process.sites) site.fails_for_rising = options_.fail_on_rose && site.growth.rose();
  process.memory = ComputeBreakdowns(ledger, history, run, process);
  FindSideEffects(history, run, process);
  process.diagnosis = Diagnose(ledger, history, stacks, run, process);
  std::ranges::for_each(process.memory, RemoveNegativeParts);
  process.peak = PeakOf(history, stacks);

  // 3. Hide what the user does not want to see. A site that a filter drops must not pass for a released call.
  if (options_.keep_released_calls || options_.baseline)
    process.released_calls = ReleasedCalls(ledger, stacks, site_cache_, process);
  Filter(process);
  Suppress(options_.rules, process, report_.rules);
  if (options_.baseline) options_.baseline->Compare(process);

  // 4. Rank what is left, and add the details that are too costly to find for every site.
  std::vector<Finding> findings = RankFindings(history, options_.keep_every_series, process);
  AddReferences(ledger, stacks, process);
  unseen_releases_.Find(ledger, stacks, findings, process);
  AddGapsAndNotes(ledger, stacks, findings, process);
  AllowForGaps(process);
  if (options_.fail_on_lost && !findings.empty() && !(process.search && process.search->native))
    process.Warn(
        "--fail-on lost has nothing to go by, as native memory was not searched. That needs --holders, and "
        "an exit or `cudaledger holders`.");
  process.findings = std::move(findings);
  AdjustForecastsForPools(process);
  DropForecastsAfterFailure(process);
  process.held = HeldTotalsOf(process);
  process.held_heap = HeldHeapTotalsOf(process);
  report_.processes.push_back(std::move(process));
}

}  // namespace cudaledger::analyzer
