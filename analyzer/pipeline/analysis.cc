// The order of the steps from a ledger to a process's report, and the verdict on the whole.
#include "analyzer/pipeline/analysis.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_split.h"
#include "analyzer/findings/annotations.h"
#include "analyzer/findings/errors.h"
#include "analyzer/findings/heap_owners.h"
#include "analyzer/findings/notes.h"
#include "analyzer/findings/ranking.h"
#include "analyzer/findings/references.h"
#include "analyzer/findings/released_calls.h"
#include "analyzer/findings/sites.h"
#include "analyzer/growth/site_growth.h"
#include "analyzer/memory/breakdown.h"
#include "analyzer/memory/diagnosis.h"
#include "analyzer/memory/side_effects.h"
#include "analyzer/model/time_series.h"

namespace cudaledger::analyzer {
namespace {

Process Describe(const Ledger& ledger) {
  const format::Identity& identity = ledger.header.identity;
  Process process;
  process.ledger = ledger.path;
  process.pid = identity.pid;
  process.host.assign(identity.host, strnlen(identity.host, sizeof identity.host));
  for (std::string_view command : ledger.Facts(format::kMetadataCommand)) {
    // A program that renames itself pads its arguments with zeros.
    while (command.ends_with('\0')) command.remove_suffix(1);
    process.command = absl::StrSplit(std::string(command), absl::ByChar('\0'));
  }
  process.member = MemberOf(ledger);
  process.state = ledger.state;
  process.ending = ledger.ending();
  process.code = static_cast<int>(ledger.header.status.code.Get() & 0xFF);
  process.surviving_children = ledger.surviving_children;
  process.start_unix_us = identity.start_unix_us;
  process.duration_us = ledger.duration_us;
  process.checkpoints = CheckpointsOf(ledger);
  process.heap = HostHeapOf(ledger);
  return process;
}

}  // namespace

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
  const auto other_kind = [&](const char* kind) {
    return !options_.kinds.empty() && !options_.kinds.contains(kind);
  };
  std::erase_if(process.sites,
                [&](const Site& site) { return other_device(site.device) || other_kind(site.kind->name); });
  std::erase_if(process.errors, [&](const Error& error) {
    return other_device(error.device) ||
           (other_kind(error.kind->name) &&
            (error.related_kind == nullptr || other_kind(error.related_kind->name)));
  });
  std::erase_if(process.contexts, [&](const Context& context) {
    return other_device(context.record.device) ||
           other_kind(Info(context.record.primary != 0 ? Kind::kPrimaryContext : Kind::kContext).name);
  });
}

void Analysis::Add(const Ledger& ledger) {
  symbolizer_.Learn(ledger);
  const StackReader stacks(ledger, symbolizer_, options_.mine);
  Process process = Describe(ledger);
  if (!options_.since.empty()) {
    process.since_us = TimeMeant(options_.since, process.checkpoints);
    // A time that it never reached must not pass for "no leaks".
    const bool by_name = std::ranges::count(process.checkpoints, process.since_us, &Checkpoint::time_us) != 0;
    if (!by_name && process.since_us > process.duration_us) process.since_us.reset();
    if (!process.since_us)
      process.notes.push_back("Its ledger has no checkpoint or time \"" + options_.since +
                              "\", so nothing is left out.");
  }
  const History history = ReadHistory(ledger);
  for (const auto& [kind, held] : history.kinds) {
    if (!KindNamed(kind.first).Is(kSampled)) AddTo(process.handles[kind.first], held.count);
  }
  process.bucket_us = history.bucket_us;
  CollectSites(ledger, history, stacks, known_sites_, options_.keep_handles, process);
  process.errors = CollectErrors(ledger, stacks);
  JudgeSites(history, process);
  process.memory = DrawUpAccounts(ledger, history, process);
  FindSideEffects(history, process);
  process.peak = PeakOf(ledger, history, stacks);
  process.conclusion = Conclude(ledger, history, stacks, process);
  std::ranges::for_each(process.memory, RemoveNegativeParts);
  if (options_.keep_released_calls || options_.baseline)
    process.released_calls = ReleasedCalls(ledger, stacks, known_sites_, process);
  Filter(process);
  Suppress(options_.rules, process, report_.rules);
  if (options_.baseline) options_.baseline->Compare(process);
  RankFindings(history, options_.keep_every_course, process);
  AddReferences(ledger, stacks, process);
  unseen_releases_.Find(ledger, stacks, process);
  CollectCaveats(ledger, stacks, process);
  report_.processes.push_back(std::move(process));
}

bool IsConclusive(const Report& report) {
  return report.unreadable.empty() &&
         !std::ranges::all_of(report.processes, &Process::cuda_failed_to_start) &&
         std::ranges::all_of(report.processes, [](const Process& process) { return process.gaps.empty(); });
}

bool IsFailOnWord(std::string_view word) {
  return word == "unreleased" || word == "reclaimed" || word == "growing" || word == "misuse" ||
         std::ranges::count(format::kErrorNames, word) != 0;
}

bool Fails(const Site& site, const std::vector<std::string>& fail_on) {
  return site.IsFinding() &&
         (std::ranges::count(fail_on, kStatusNames[static_cast<size_t>(site.status)]) != 0 ||
          (site.growth.growing() && std::ranges::count(fail_on, "growing") != 0));
}

bool Fails(const Error& error, const std::vector<std::string>& fail_on) {
  return std::ranges::count(fail_on, error.type) != 0 ||
         (error.IsMisuse() && std::ranges::count(fail_on, "misuse") != 0);
}

bool Fails(const Report& report, const std::vector<std::string>& fail_on) {
  const auto counts = [&](const auto& item) { return Fails(item, fail_on); };
  const auto fails = [&](const Process& process) {
    return std::ranges::any_of(process.sites, counts) || std::ranges::any_of(process.errors, counts);
  };
  return !IsConclusive(report) || std::ranges::any_of(report.processes, fails);
}

}  // namespace cudaledger::analyzer
