// Queries on a whole report.
#include "analyzer/model/report.h"

namespace cudaledger::analyzer {

std::set<std::string> WarningsOf(const Report& report) {
  std::set<std::string> warnings;
  for (const Process& process : report.processes)
    warnings.insert(process.warnings.begin(), process.warnings.end());
  return warnings;
}

bool SawNoCuda(const Report& report) {
  return std::ranges::all_of(report.processes, &Process::cuda_failed_to_start);
}

bool IsConclusive(const Report& report) {
  return report.unreadable.empty() && !SawNoCuda(report) &&
         std::ranges::all_of(report.processes, [](const Process& process) { return process.gaps.empty(); });
}

uint64_t CountErrors(const Report& report, bool misuse) {
  return CountErrorsIf(report, [&](const Error& error) { return error.IsMisuse() == misuse; });
}

bool IsFailOnWord(std::string_view word) {
  return word == "unreleased" || word == "reclaimed" || word == "growing" || word == "rose" ||
         word == "lost" || word == "misuse" || std::ranges::count(format::kErrorNames, word) != 0;
}

bool Fails(const Site& site, const std::vector<std::string>& fail_on) {
  const auto named = [&](std::string_view word) { return std::ranges::count(fail_on, word) != 0; };
  return site.IsFinding() && (named(StatusName(site.status)) || named(Trend::kNames[site.growth.verdict]) ||
                              (site.totals.lost != 0 && named("lost")));
}

bool Fails(const Error& error, const std::vector<std::string>& fail_on) {
  return std::ranges::count(fail_on, error.type_name) != 0 ||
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
