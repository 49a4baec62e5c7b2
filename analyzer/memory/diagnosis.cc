// Looks for growth in the process, then around it, then for what cannot be known.
#include <cmath>

#include "analyzer/growth/forecast.h"
#include "analyzer/memory/passes.h"

namespace cudaledger::analyzer {
namespace {

// A VMM handle and its mapping are the same memory. The device's own value says how far they overlap.
double OverlapOfVmm(const History& history, const Process& process, int device) {
  double handles = 0;
  double mappings = 0;
  size_t first = SIZE_MAX;
  size_t end = 0;
  for (const Site& site : process.sites) {
    const bool handle = site.kind->Is(Kind::kVmmHandle);
    if (!site.growth.growing() || site.serves_pool || site.device != device ||
        !(handle || site.kind->Is(Kind::kVmmMapping)))
      continue;
    (handle ? handles : mappings) += site.growth.bytes_per_second;
    first = std::min(first, site.growth.first);
    end = std::max(end, site.growth.end);
  }
  if (handles == 0 || mappings == 0) return 0;
  const auto known = history.devices.find(device);
  const double seconds = static_cast<double>((end - 1 - first) * history.bucket_us) / 1e6;
  const double distinct = known == history.devices.end() ? 0 : Rise(known->second.vmm, first, end) / seconds;
  return std::clamp(handles + mappings - distinct, 0.0, std::min(handles, mappings));
}

// Its forecast is for all growing sites together.
std::optional<Cause> CauseAtSites(const History& history, const Process& process) {
  std::map<int, double> by_device;
  Cost elsewhere;
  double heap = 0;
  double registered = 0;
  size_t first = SIZE_MAX;
  size_t end = 0;
  for (const Site& site : process.sites) {
    if (!site.growth.growing() || site.serves_pool) continue;
    Growth own = site.growth;
    own.side_effects = {};
    const Cost rate = RateOf(*site.kind, site.totals, own);
    by_device[site.device] += rate.device;
    elsewhere.host += rate.host;
    if (site.kind->Is(kSampled)) heap += rate.host;
    if (site.kind->Is(Kind::kRegisteredMemory)) registered += rate.host;
    first = std::min(first, site.growth.first);
    end = std::max(end, site.growth.end);
  }
  if (by_device.empty()) return std::nullopt;
  // What a program registers, it has first taken from the heap.
  elsewhere.host -= std::min(heap, registered);
  for (const SideEffect& effect : process.side_effects) {
    (effect.type == Cause::kDescriptors ? elsewhere.descriptors
     : effect.device < 0                ? elsewhere.host
                                        : by_device[effect.device]) += effect.per_second;
  }

  Cause cause{Cause::kSites, -1, elsewhere.host};
  for (const auto& [device, bytes] : by_device) {
    Cost rate = elsewhere;
    rate.device = bytes - OverlapOfVmm(history, process, device);
    cause.per_second += rate.device;
    const std::optional<Forecast> forecast = ForecastOf(history, device, rate, first, end);
    if (forecast && (!cause.forecast || forecast->seconds < cause.forecast->seconds))
      cause.forecast = forecast;
  }
  return cause;
}

// A component of the host heap, if it is most of what the host gains and no site is the reason.
std::optional<Cause> CauseInHeap(const MemoryBreakdown& memory, const Process& process) {
  if (memory.trend.verdict != Trend::kGrowing) return std::nullopt;
  const bool at_site = std::ranges::any_of(process.sites, [](const Site& site) {
    return site.growth.growing() && (site.kind->Is(kSampled) || site.growth.owned_host_per_second > 0);
  });
  for (const auto& [type, cause] :
       {std::pair(Component::kAllocator, Cause::kAllocator), std::pair(Component::kHeap, Cause::kHost)}) {
    const Component* component = memory.Find(type);
    if (component != nullptr && component->growth > memory.growth / 2 && component->growth > 0 &&
        !(at_site && type == Component::kHeap))
      return Cause{cause, -1, memory.trend.per_second * std::min(component->growth / memory.growth, 1.0),
                   0,     0,  memory.forecast};
  }
  return std::nullopt;
}

// Adds a cause that grows, less what the sites' side effects explain. As those are estimates, the rest must
// be at least as large again.
void AddUnlessExplained(std::vector<Cause>& causes, Cause cause, const Trend& trend, const Process& process) {
  double explained = 0;
  for (const SideEffect& effect : process.side_effects)
    explained += effect.type == cause.type && effect.device == cause.device ? effect.per_second : 0;
  cause.per_second = trend.per_second - explained;
  if (trend.verdict == Trend::kGrowing && cause.per_second >= explained) causes.push_back(std::move(cause));
}

std::vector<Cause> CausesInside(const History& history, const Process& process, const Run& run) {
  std::vector<Cause> causes;
  if (const std::optional<Cause> sites = CauseAtSites(history, process)) causes.push_back(*sites);
  for (const MemoryBreakdown& memory : process.memory) {
    const auto of_type = [&](Cause::Type type) {
      return Cause{type, memory.device, 0, 0, 0, memory.forecast};
    };
    AddUnlessExplained(causes, of_type(Cause::kPools), memory.pools, process);
    if (const std::optional<Cause> heap = CauseInHeap(memory, process)) causes.push_back(*heap);
    AddUnlessExplained(causes, of_type(memory.device < 0 ? Cause::kHost : Cause::kDriver), memory.unexplained,
                       process);
  }
  const auto rest = causes.begin() + (!causes.empty() && causes.front().type == Cause::kSites ? 1 : 0);
  std::ranges::stable_sort(rest, causes.end(), std::greater(), &Cause::per_second);

  if (const Trend trend = TrendOfDescriptors(history, run); trend.verdict == Trend::kGrowing) {
    const std::optional<Forecast> forecast =
        ForecastOf(history, -1, {0, 0, trend.per_second}, trend.first, trend.end);
    AddUnlessExplained(causes, {Cause::kDescriptors, -1, 0, 0, 0, forecast}, trend, process);
  }
  return causes;
}

Cause CauseOfLevel(const Process& process, Cause::Type otherwise) {
  Cause cause{otherwise};
  double taken = 0;
  for (const MemoryBreakdown& memory : process.memory) {
    const Component* contexts = memory.Find(Component::kContexts);
    // The mean of a bucket in which a context opened has only a part of its cost.
    if (contexts != nullptr)
      (memory.device < 0 ? cause.host_bytes : cause.bytes) +=
          std::fmax(contexts->bytes, contexts->series.latest);
    if (memory.device >= 0) taken += memory.bytes;
  }
  const bool leaked_contexts = std::ranges::any_of(process.sites, [](const Site& site) {
    return site.kind->Is(Kind::kContext) && site.IsFinding() && site.totals.count > 1;
  });
  if (leaked_contexts || cause.bytes < taken / 2) cause.bytes = cause.host_bytes = 0;
  if (otherwise == Cause::kFlat && cause.bytes > 0) cause.type = Cause::kOneTime;
  return cause;
}

Cause CauseWithoutGrowth(const Process& process, const Outside& outside) {
  for (const MemoryBreakdown& memory : process.memory) {
    if (memory.trend.verdict == Trend::kGrowing &&
        !CacheBehind(process, memory.device, memory.first, memory.last, memory.growth))
      return {Cause::kScattered, memory.device, memory.trend.per_second};
  }
  const auto host = std::ranges::find(process.memory, -1, &MemoryBreakdown::device);
  if (outside.cause) return *outside.cause;

  const auto unmeasured = std::ranges::find(process.memory, false, &MemoryBreakdown::measured);
  if (unmeasured == process.memory.end() && host != process.memory.end())
    return CauseOfLevel(process, Cause::kFlat);
  Cause cause = CauseOfLevel(process, Cause::kUnknown);
  cause.device = unmeasured == process.memory.end() ? -1 : unmeasured->device;
  return cause;
}

}  // namespace

Diagnosis Diagnose(const Ledger& ledger, const History& history, const StackReader& stacks, const Run& run,
                   const Process& process) {
  Diagnosis diagnosis;
  diagnosis.driver_version = ledger.LastMetadata(format::kMetadataDriverVersion);
  diagnosis.system = ledger.LastMetadata(format::kMetadataSystem);
  diagnosis.why_no_history = ledger.LastMetadata(format::kMetadataNoHistory);
  if (run.too_short && !CauseAtSites(history, process)) {
    diagnosis.causes = {CauseOfLevel(process, Cause::kTooShort)};
    return diagnosis;
  }
  diagnosis.causes = CausesInside(history, process, run);
  if (!diagnosis.causes.empty()) return diagnosis;
  const Outside outside = LookOutside(history, process, run);
  diagnosis.causes = {CauseWithoutGrowth(process, outside)};
  diagnosis.drift = outside.drift;
  diagnosis.past_rise = FindPastRise(ledger, history, stacks, process);
  if (Cause& cause = diagnosis.causes.front(); diagnosis.past_rise && cause.type == Cause::kOneTime)
    cause.type = Cause::kFlat;
  return diagnosis;
}

void AllowForGaps(Process& process) {
  Cause& cause = process.diagnosis.causes.front();
  if (!process.gaps.empty() && (cause.type == Cause::kFlat || cause.type == Cause::kOneTime))
    cause.type = Cause::kUnknown;
}

}  // namespace cudaledger::analyzer
