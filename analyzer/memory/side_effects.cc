// Sets each rise that has no explanation against the growing sites that could be behind it.
#include <cmath>

#include "analyzer/growth/site_series.h"
#include "analyzer/memory/passes.h"
#include "config/settings.h"

namespace cudaledger::analyzer {
namespace {

constexpr double kMinDescriptors = 32;
// About twice what one was seen to open.
constexpr double kDescriptorsOfContext = 64;

// Whether someone else's library made it, in a call that may take much more than the hooks see. A framework's
// caches are known to take no more.
bool IsMadeInsideLibrary(const Site& site) {
  const AttributedStack& stack = site.stack;
  if (!site.held_by.empty() || stack.blame <= stack.runtime_frames) return false;
  return std::any_of(stack.frames.begin() + static_cast<ptrdiff_t>(stack.runtime_frames),
                     stack.frames.begin() + static_cast<ptrdiff_t>(stack.blame),
                     [](const Frame* frame) { return frame->IsUserCode(); });
}

// Buffers, streams, events and contexts have known costs. A module or a graph can take any amount.
bool HasUnknownCost(const Site& site) {
  const KindInfo& kind = *site.kind;
  if (kind.Is(kSampled | kBorrowed | kAddressesOnly) || site.serves_pool) return false;
  const bool known = kind.Is(kOnDevice | kOnHost) ||
                     kind.Is(Kind::kStream, Kind::kEvent, Kind::kContext, Kind::kPrimaryContext);
  return !known || IsMadeInsideLibrary(site);
}

// A pool reserves in large pieces, and one live allocation keeps its piece.
bool IsFromPool(const Site& site) { return site.kind->Is(Kind::kAsyncMemory, Kind::kGraphMemory); }

// Growing sites that could be behind one rise.
struct Candidates {
  Candidates(const History& history, Process& process, int device, bool (*could)(const Site&)) {
    for (Site& site : process.sites) {
      const bool here = device < 0 || site.device < 0 || site.device == device;
      if (!(site.growth.growing() && site.growth.count_per_second > 0 && here && could(site))) continue;
      sites.push_back(&site);
      sums.Add(site, history);
      per_second += site.growth.count_per_second;
      first = std::min(first, site.growth.first);
      end = std::max(end, site.growth.end);
    }
  }

  // The median slope between any two buckets. A context that is still opening disturbs the first few.
  double Slope(const TimeSeries& effect, size_t from, size_t to) const {
    std::vector<double> slopes;
    for (size_t early = from; early < to; ++early) {
      for (size_t late = early + 1; late < to; ++late) {
        const double handles = ValueAt(sums.count, late) - ValueAt(sums.count, early);
        const double rise = ValueAt(effect, late) - ValueAt(effect, early);
        if (handles > 0 && !std::isnan(rise)) slopes.push_back(rise / handles);
      }
    }
    std::ranges::sort(slopes);
    return slopes.empty() ? 0 : std::max(slopes[slopes.size() / 2], 0.0);
  }

  // How much `effect` rises with each handle. What rose in only one half of the time has another cause.
  double PerHandle(const TimeSeries& effect) const {
    if (sites.empty()) return 0;
    const size_t middle = (first + end) / 2;
    const auto [lower, higher] = std::minmax({Slope(effect, first, middle + 1), Slope(effect, middle, end)});
    return higher <= 2 * lower ? Slope(effect, first, end) : lower;
  }

  // The site to charge, if all are at one line. Of a library's streams and modules, the modules are likelier.
  Site* Sole() const {
    std::set<LineKey> lines;
    for (const Site* site : sites) lines.insert(site->stack.line_key);
    if (lines.size() != 1) return nullptr;
    return std::ranges::max(sites, {}, [](const Site* site) {
      return std::pair(site->kind->Is(kRuntimeKeeps | kLibraryHandle), site->growth.count_per_second);
    });
  }

  std::vector<Site*> sites;
  SiteSeries sums;
  double per_second = 0;
  size_t first = SIZE_MAX;
  size_t end = 0;
};

// Returns the effect of each handle.
double Charge(const Candidates& candidates, const TimeSeries& effect, SideEffect found, double Cost::*side,
              Process& process) {
  const double per_handle = candidates.PerHandle(effect);
  found.per_second = per_handle * candidates.per_second;
  if (!(found.per_second > 0)) return 0;
  Site* sole = candidates.Sole();
  found.charged = sole != nullptr;
  if (sole != nullptr) sole->growth.side_effects.*side += found.per_second;
  process.side_effects.push_back(found);
  return per_handle;
}

// Moves what the handles took out of the unexplained component, which is the last.
void SplitOff(MemoryBreakdown& memory, const TimeSeries& count, double per_handle) {
  Component component{Component::kSideEffects, true, memory.components.back().series};
  const auto taken = [&](double unexplained, double handles) {
    return std::min(std::max(unexplained, 0.0), per_handle * handles);
  };
  for (size_t bucket = 0; bucket < component.series.mean.size(); ++bucket)
    component.series.mean[bucket] =
        static_cast<float>(taken(component.series.mean[bucket], ValueAt(count, bucket)));
  component.series.low = component.series.mean;
  component.series.latest = taken(component.series.latest, count.latest);
  component.bytes = ValueAt(component.series, memory.last);
  component.growth = component.bytes - ValueAt(component.series, memory.first);

  Component& rest = memory.components.back();
  AddTo(rest.series, component.series, -1);
  rest.bytes -= component.bytes;
  rest.growth -= component.growth;
  memory.components.insert(memory.components.end() - 1, std::move(component));
}

}  // namespace

Trend TrendOfDescriptors(const History& history, const Run& run) {
  const Trend trend = DetectTrend(history.descriptors, run, kMinDescriptors);
  if (trend.verdict != Trend::kGrowing) return trend;
  double contexts = 0;
  for (const auto& [key, holdings] : history.kinds) {
    const double rise = std::max(Rise(holdings.count, trend.first, trend.end), 0.0);
    if (key.first == Info(Kind::kContext).name) contexts += rise;
    if (key.first == Info(Kind::kPrimaryContext).name) contexts += std::min(rise, 1.0);
  }
  const bool beyond_contexts =
      Rise(history.descriptors, trend.first, trend.end) > kDescriptorsOfContext * contexts;
  return beyond_contexts ? trend : Trend{Trend::kFlat};
}

void FindSideEffects(const History& history, const Run& run, Process& process) {
  if (history.buckets == 0) return;
  for (MemoryBreakdown& memory : process.memory) {
    const int device = memory.device;
    if (memory.pools.verdict == Trend::kGrowing) {
      Charge(Candidates(history, process, device, IsFromPool), memory.Find(Component::kPools)->series,
             {Cause::kPools, device}, &Cost::device, process);
    }
    if (memory.unexplained.verdict != Trend::kGrowing) continue;
    const Candidates candidates(history, process, device, HasUnknownCost);
    const double per_handle = Charge(candidates, memory.components.back().series,
                                     {device < 0 ? Cause::kHost : Cause::kDriver, device},
                                     device < 0 ? &Cost::host : &Cost::device, process);
    if (per_handle > 0) SplitOff(memory, candidates.sums.count, per_handle);
  }
  if (TrendOfDescriptors(history, run).verdict == Trend::kGrowing) {
    Charge(Candidates(history, process, -1, HasUnknownCost), history.descriptors, {Cause::kDescriptors},
           &Cost::descriptors, process);
  }
}

}  // namespace cudaledger::analyzer
