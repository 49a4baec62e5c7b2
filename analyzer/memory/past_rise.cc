// Compares the end of the start-up with the end of the run, and looks for what gained the difference.
#include <cmath>

#include "analyzer/memory/components.h"
#include "analyzer/memory/passes.h"

namespace cudaledger::analyzer {
namespace {

constexpr double kMinStep = 32 << 20;

struct BucketRange {
  double Gain(const TimeSeries& series) const { return ValueAt(series, last) - ValueAt(series, first); }

  size_t first;
  size_t last;
};

// The call whose sites gained more than `least` between them.
std::optional<AttributedStack> CallThatGained(const Ledger& ledger, const History& history,
                                              const StackReader& stacks, int device, BucketRange buckets,
                                              double least) {
  // Naming a site takes far longer than measuring it.
  constexpr size_t kMaxNamed = 256;
  std::vector<std::pair<double, const format::Site*>> gains;
  for (const format::SiteId number : history.sites) {
    const format::Site* site = ledger.sites.Find(number);
    if (site == nullptr) continue;
    const KindInfo& kind = ledger.KindOf(*site);
    if (device < 0 ? !kind.Is(kOnHost | kSampled) : !kind.Is(kOnDevice) || site->device != device) continue;
    if (const double gain = buckets.Gain(history.Site(number).bytes); gain > 0)
      gains.emplace_back(gain, site);
  }
  std::ranges::stable_sort(gains, std::greater(), [](const auto& each) { return each.first; });
  gains.resize(std::min(gains.size(), kMaxNamed));

  std::vector<CallAmount> calls;
  for (const auto& [gain, site] : gains) {
    const auto bytes = static_cast<uint64_t>(std::min(gain, 1e18));
    AddCallAmount(calls, {stacks.Read(*site), {&ledger.KindOf(*site), 0, bytes}});
  }
  const auto most =
      std::ranges::max_element(calls, {}, [](const CallAmount& each) { return each.amount.bytes; });
  if (most == calls.end() || static_cast<double>(most->amount.bytes) <= least) return std::nullopt;
  return most->stack;
}

// Leaves out the first tenth of the run and the first context, which are the start-up.
std::optional<PastRise> RiseOf(const Ledger& ledger, const History& history, const StackReader& stacks,
                               const Process& process, const MemoryBreakdown& memory) {
  if (!memory.measured) return std::nullopt;
  const TimeSeries first_context = CostOfFirstContext(memory, history);
  TimeSeries series = memory.total;
  AddTo(series, first_context, -1);
  // The driver has a context's memory some time before the ledger has the context.
  const auto opened = std::ranges::find_if(first_context.mean, [](float bytes) { return bytes > 0; });
  const size_t after_opening =
      opened == first_context.mean.end() ? 0 : opened - first_context.mean.begin() + 1;
  BucketRange buckets{std::min(std::max(history.buckets / 10, after_opening), memory.last), memory.last};
  while (buckets.first < buckets.last && std::isnan(ValueAt(series, buckets.first))) ++buckets.first;
  // A value that lags behind the ledger leaves less than nothing.
  const double base = std::max(ValueAt(series, buckets.first), 0.0);
  PastRise rise{memory.device, ValueAt(series, buckets.last) - base};
  if (!(rise.bytes >= kMinStep)) return std::nullopt;

  for (const Component& component : memory.components) {
    double gain =
        ValueAt(component.series, buckets.last) - std::max(ValueAt(component.series, buckets.first), 0.0);
    if (component.type == Component::kContexts) gain -= buckets.Gain(first_context);
    if (gain > rise.bytes / 2 && !rise.component) rise.component = component.type;
  }
  const auto is_mostly = [&](Component::Type type) { return rise.component == type; };
  rise.untracked = is_mostly(Component::kUnexplained) || is_mostly(Component::kKernelStacks);

  size_t end = buckets.first;
  while (end < buckets.last && !(ValueAt(series, end) >= base + 0.95 * rise.bytes)) ++end;
  size_t begin = end;
  while (begin > buckets.first && !(ValueAt(series, begin) <= base + 0.05 * rise.bytes)) --begin;
  rise.first_us = begin * history.bucket_us;
  rise.last_us = std::min((end + 1) * history.bucket_us, history.latest_us);
  rise.pool = CacheBehind(process, memory.device, buckets.first, buckets.last, rise.bytes);
  if (rise.pool) {
    rise.bytes = buckets.Gain(process.pools[*rise.pool].reserved);
    return rise;
  }
  if (is_mostly(Component::kTracked) || is_mostly(Component::kHeap))
    rise.stack = CallThatGained(ledger, history, stacks, memory.device, buckets, rise.bytes / 2);
  // A slow start-up takes a little at many lines, and much of the host's memory unseen.
  const bool could_be_leak =
      rise.stack || (is_mostly(Component::kUnexplained) && !MayBeWarmUp(memory, history));
  rise.unsettled = could_be_leak && buckets.last - end < end - begin;
  return rise;
}

}  // namespace

std::optional<size_t> CacheBehind(const Process& process, int device, size_t first, size_t last,
                                  double rise) {
  const auto pool = std::ranges::find_if(process.pools, [&](const Pool& each) {
    return each.device == device && (each.blocks != nullptr || each.grew_without_leak) &&
           BucketRange{first, last}.Gain(each.reserved) > rise / 2;
  });
  return pool == process.pools.end() ? std::nullopt : std::optional<size_t>(pool - process.pools.begin());
}

std::optional<PastRise> FindPastRise(const Ledger& ledger, const History& history, const StackReader& stacks,
                                     const Process& process) {
  std::optional<PastRise> largest;
  for (const MemoryBreakdown& memory : process.memory) {
    std::optional<PastRise> rise = RiseOf(ledger, history, stacks, process, memory);
    if (rise &&
        (!largest || std::pair(rise->unsettled, rise->bytes) > std::pair(largest->unsettled, largest->bytes)))
      largest = std::move(rise);
  }
  return largest;
}

}  // namespace cudaledger::analyzer
