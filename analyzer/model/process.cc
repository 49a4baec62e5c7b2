// Queries on a process and its findings.
#include "analyzer/model/process.h"

#include <cmath>
#include <csignal>

namespace cudaledger::analyzer {

// An estimate's variance is at most its size times the interval. This is four deviations of a difference of
// two.
double NoiseOf(const HostHeap& heap, double bytes) {
  return 4 * std::sqrt(2 * std::max(bytes, 0.0) * static_cast<double>(heap.interval));
}

void Process::Warn(const std::string& warning) {
  notes.insert(notes.begin() + std::ssize(warnings), "Warning: " + warning);
  warnings.push_back(warning);
}

std::string ProgramOf(const Process& process) {
  constexpr std::string_view kInterpreters[] = {"python", "pypy", "julia", "Rscript"};
  if (process.command.empty()) return "";
  std::string program(FileName(process.command.front()));
  const auto* interpreter =
      std::ranges::find_if(kInterpreters, [&](std::string_view name) { return program.starts_with(name); });
  if (interpreter == std::end(kInterpreters)) return program;
  const auto script = std::find_if(process.command.begin() + 1, process.command.end(),
                                   [](const std::string& word) { return !word.starts_with('-'); });
  return std::string(*interpreter) + " " +
         (script == process.command.end() ? "" : std::string(FileName(*script)));
}

// Python and many servers clean up after a signal and then raise it again, and a destructor may crash.
bool MayHaveCleanedUp(const Process& process) {
  return process.state == State::kExited || (process.state == State::kDied && process.code != SIGKILL);
}

bool NeedsTrend(const Process& process) {
  return process.state != State::kExited ||
         std::ranges::any_of(process.pools, [](const Pool& pool) { return pool.blocks != nullptr; });
}

bool IsUneventful(const Process& process) {
  const Diagnosis& diagnosis = process.diagnosis;
  const Cause& cause = diagnosis.causes.front();
  return process.findings.empty() && process.errors.empty() && process.risen.empty() &&
         !diagnosis.IsInDoubt() && cause.type >= Cause::kUnknown;
}

std::string TitleOf(const Pool& pool) {
  if (pool.blocks == nullptr) return "the " + pool.held_by;
  return pool.blocks->Is(Kind::kNvtxBlock) ? "the pool described through NVTX"
                                           : pool.blocks->pool_title + std::string("'s cache");
}

std::vector<Holder> HoldersOf(const Process& process, std::span<const size_t> sites) {
  std::vector<Holder> holders;
  for (const size_t site : sites) std::ranges::copy(process.sites[site].holders, std::back_inserter(holders));
  MergeHolders(holders);
  return holders;
}

std::optional<Forecast> JointForecast(const Process& process) {
  const Cause& cause = process.diagnosis.causes.front();
  if (cause.type != Cause::kSites || !cause.forecast) return std::nullopt;
  size_t growing = 0;
  size_t forecasts = 0;
  for (const Finding& finding : process.findings) {
    growing += finding.growth.growing() ? 1 : 0;
    forecasts += finding.forecast ? 1 : 0;
    if (forecasts > 1) break;
  }
  return growing > 1 && forecasts != 1 ? cause.forecast : std::nullopt;
}

const Finding* FastestGrowing(const Process& process) {
  const Finding* fastest = nullptr;
  for (const Finding& each : process.findings) {
    if (!each.growth.growing()) continue;
    if (fastest == nullptr || each.growth.bytes_per_second > fastest->growth.bytes_per_second)
      fastest = &each;
    // The rest are in the order of their rates.
    if (each.totals.lost == 0 || each.growth.exhausted_memory) break;
  }
  return fastest;
}

const Error* FailureCausedBy(const Process& process, const Finding& finding) {
  const auto found = std::ranges::find_if(process.errors, [&](const Error& error) {
    return std::ranges::any_of(finding.sites,
                               [&](size_t site) { return process.sites[site].id == error.caused_by; });
  });
  return finding.growth.exhausted_memory && found != process.errors.end() ? &*found : nullptr;
}

const Finding* LargestRise(const Process& process) {
  const Finding* largest = nullptr;
  for (const auto* list : {&process.findings, &process.risen}) {
    for (const Finding& each : *list) {
      if (each.growth.rose() &&
          (largest == nullptr || each.growth.evidence.Size() > largest->growth.evidence.Size()))
        largest = &each;
    }
  }
  return largest;
}

bool IsSteady(const Process& process, const Finding& finding) {
  return process.state != State::kExited && finding.growth.verdict == Trend::kFlat &&
         finding.totals.lost == 0 && process.MainSite(finding).status == Status::kUnreleased;
}

const Frame* DistinguishingCaller(const Process& process, const Finding& finding) {
  const AttributedStack& stack = process.MainSite(finding).stack;
  constexpr size_t kMaxCompared = 256;
  for (const Finding& each :
       std::span(process.findings).first(std::min(process.findings.size(), kMaxCompared))) {
    const AttributedStack& other = process.MainSite(each).stack;
    if (stack.Blamed() == nullptr || stack.line_key != other.line_key) continue;
    if (const Frame* caller = CallerApartFrom(stack, other)) return caller;
  }
  return nullptr;
}

}  // namespace cudaledger::analyzer
