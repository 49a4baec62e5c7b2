// What the driver takes for buffers, pools, contexts and handles.
#include "analyzer/memory/components.h"

#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "analyzer/growth/forecast.h"
#include "config/settings.h"

namespace cudaledger::analyzer {
namespace {

constexpr int kEveryDevice = -2;

// Applies `change(value, bucket)` to the means and the latest value. Derived series have no lows of their
// own.
template <class Change>
TimeSeries Derived(TimeSeries series, Change change) {
  for (size_t bucket = 0; bucket < series.mean.size(); ++bucket)
    series.mean[bucket] = static_cast<float>(change(series.mean[bucket], bucket));
  series.latest = change(series.latest, series.mean.size());
  series.low = series.mean;
  return series;
}

TimeSeries Sum(const History& history, std::initializer_list<Kind> kinds, int device,
               TimeSeries Holdings::*measure) {
  TimeSeries sum;
  for (const auto& [key, holdings] : history.kinds) {
    for (const Kind kind : kinds) {
      if (key.first == Info(kind).name && (device == kEveryDevice || device == key.second))
        AddTo(sum, holdings.*measure);
    }
  }
  return sum;
}

// A site's live buffers show how its sizes round. If it has none left, their mean size has to do.
TimeSeries Rounding(const Ledger& ledger, const History& history, int device) {
  struct Sizes {
    double asked = 0;
    double taken = 0;
  };
  absl::flat_hash_map<format::SiteId, Sizes> live;
  for (const format::SiteId number : history.sites) {
    const format::Site* site = ledger.sites.Find(number);
    if (site == nullptr || site->device != device) continue;
    if (IsRounded(ledger.KindOf(*site))) live[number] = {};
  }
  ledger.handles.ForEach([&](uint32_t, const format::Handle& handle) {
    if (const auto sizes = live.find(handle.site); sizes != live.end()) {
      sizes->second.asked += static_cast<double>(handle.bytes);
      sizes->second.taken += Rounded(static_cast<double>(handle.bytes));
    }
  });
  TimeSeries sum;
  for (const format::SiteId number : history.sites) {
    const auto sizes = live.find(number);
    if (sizes == live.end()) continue;
    const Holdings holdings = history.Site(number);
    AddTo(sum, Derived(holdings.bytes, [&](double bytes, size_t bucket) {
            if (sizes->second.asked > 0) return bytes * (sizes->second.taken / sizes->second.asked - 1);
            const double count = ValueAt(holdings.count, bucket);
            return count > 0 ? count * Rounded(std::floor(bytes / count)) - bytes : 0;
          }));
  }
  return sum;
}

// Further references to a primary context open nothing.
TimeSeries CountOf(Kind context_kind, const History& history, int device) {
  TimeSeries count = Sum(history, {context_kind}, device, &Holdings::count);
  if (context_kind == Kind::kContext) return count;
  return Derived(count, [](double references, size_t) { return std::min(references, 1.0); });
}

// Adds a device's contexts, at the mean cost measured for them. Only live ones keep their measurement.
void AddContexts(Component& component, const Ledger& ledger, const History& history, int device,
                 bool on_host) {
  for (const Kind kind : {Kind::kPrimaryContext, Kind::kContext}) {
    const bool primary = kind == Kind::kPrimaryContext;
    const TimeSeries count = CountOf(kind, history, device);
    double sum = 0;
    double measured = 0;
    ledger.contexts.ForEach([&](uint32_t, const format::Context& context) {
      const uint64_t cost = on_host ? context.host_cost : context.device_cost;
      if (context.device != device || (context.primary != 0) != primary || cost == 0) return;
      sum += static_cast<double>(cost);
      ++measured;
    });
    const Cost typical = TypicalCost(Info(kind));
    component.estimated |= measured == 0 && Highest(count) > 0;
    AddTo(component.series, count, measured != 0 ? sum / measured : on_host ? typical.host : typical.device);
  }
}

Component Handles(const History& history, int device, double Cost::*side) {
  Component component{Component::kHandles, true, {}};
  for (const Kind kind : {Kind::kStream, Kind::kEvent})
    AddTo(component.series, Sum(history, {kind}, device, &Holdings::count), TypicalCost(Info(kind)).*side);
  return component;
}

double AtFirst(const TimeSeries& series) {
  const auto first = std::ranges::find_if(series.low, [](float bytes) { return !std::isnan(bytes); });
  return first == series.low.end() ? 0 : *first;
}

// It was not if all its contexts were seen to open.
bool WasInUseBeforeAttaching(const Ledger& ledger, int device) {
  bool has_recorded = false;
  bool has_older = false;
  ledger.contexts.ForEach([&](uint32_t, const format::Context& context) {
    if (context.device == device) (context.opener == 0 ? has_older : has_recorded) = true;
  });
  return !ledger.MetadataOf(format::kMetadataAttached).empty() && (has_older || !has_recorded);
}

// What was there at the first CUDA call has a component of its own.
TimeSeries Gained(const TimeSeries& series) {
  return Derived(series,
                 [first = AtFirst(series)](double bytes, size_t) { return std::max(bytes - first, 0.0); });
}

// What contexts own is part of their cost.
TimeSeries HeapSinceCuda(const History& history, const Process& process) {
  TimeSeries heap = Sum(history, {Kind::kHostMemory}, kEveryDevice, &Holdings::bytes);
  for (const Site& site : process.sites) {
    if (!site.kind->Is(Kind::kContext, Kind::kPrimaryContext)) continue;
    for (const format::SiteId record : site.owned_host_records) AddTo(heap, history.Site(record).bytes, -1);
  }
  return Gained(heap);
}

std::vector<Component> WithoutEmpty(std::vector<Component> components) {
  std::erase_if(components, [](const Component& component) {
    return !(component.series.latest > 0) &&
           std::ranges::none_of(component.series.mean, [](float bytes) { return bytes > 0; });
  });
  return components;
}

}  // namespace

TimeSeries CostOfFirstContext(const MemoryBreakdown& memory, const History& history) {
  const Component* contexts = memory.Find(Component::kContexts);
  if (contexts == nullptr) return {};
  TimeSeries count;
  for (const auto& [device, unused] : history.devices) {
    for (const Kind kind : {Kind::kPrimaryContext, Kind::kContext}) {
      if (memory.device < 0 || memory.device == device) AddTo(count, CountOf(kind, history, device));
    }
  }
  return Derived(contexts->series,
                 [&](double bytes, size_t bucket) { return bytes / std::fmax(ValueAt(count, bucket), 1); });
}

std::vector<Component> ComponentsOfDevice(const Ledger& ledger, const History& history, int device) {
  const auto bytes_of = [&](std::initializer_list<Kind> kinds) {
    return Sum(history, kinds, device, &Holdings::bytes);
  };
  const DeviceHistory& of_device = history.devices.at(device);
  const TimeSeries pooled = bytes_of({Kind::kAsyncMemory, Kind::kGraphMemory});
  TimeSeries tracked = bytes_of({Kind::kDeviceMemory, Kind::kArray, Kind::kDriverMemory});
  AddTo(tracked, pooled);
  const auto or_zero = [](double bytes, size_t) { return std::isnan(bytes) ? 0 : bytes; };
  AddTo(tracked, Derived(of_device.vmm, or_zero));
  const TimeSeries kept = Derived(of_device.pools_reserved, [&](double reserved, size_t bucket) {
    return std::isnan(reserved) ? 0 : std::max(reserved - ValueAt(pooled, bucket), 0.0);
  });
  Component contexts{Component::kContexts, false, {}};
  AddContexts(contexts, ledger, history, device, false);
  const double earlier =
      WasInUseBeforeAttaching(ledger, device) ? std::max(AtFirst(of_device.process) - AtFirst(kept), 0.0) : 0;
  return WithoutEmpty({{Component::kBeforeAttaching, false,
                        Derived(of_device.process, [&](double, size_t) { return earlier; })},
                       {Component::kTracked, false, tracked},
                       contexts,
                       {Component::kPools, false, kept},
                       {Component::kKernelStacks, true, Derived(of_device.kernel_stacks, or_zero)},
                       {Component::kRounding, true, Rounding(ledger, history, device)},
                       Handles(history, device, &Cost::device),
                       {Component::kManaged, true, bytes_of({Kind::kManagedMemory})}});
}

std::vector<Component> ComponentsOfHost(const Ledger& ledger, const History& history,
                                        const Process& process) {
  const double earlier = AtFirst(history.resident);
  Component contexts{Component::kContexts, false, {}};
  for (const auto& [device, unused] : history.devices) AddContexts(contexts, ledger, history, device, true);
  // Registered memory is the program's own, and managed memory is wherever it was last used.
  return WithoutEmpty(
      {{process.attached ? Component::kBeforeAttaching : Component::kEarlier, false,
        Derived(history.resident, [&](double, size_t) { return earlier; })},
       {Component::kTracked, true,
        Sum(history, {Kind::kPinnedMemory, Kind::kRegisteredMemory}, kEveryDevice, &Holdings::bytes)},
       contexts,
       process.heap.sampled() ? Component() : Handles(history, kEveryDevice, &Cost::host),
       {Component::kManaged, true, Sum(history, {Kind::kManagedMemory}, kEveryDevice, &Holdings::bytes)},
       {Component::kHeap, true, HeapSinceCuda(history, process)},
       {Component::kAllocator, true, Gained(history.allocator_kept)}});
}

}  // namespace cudaledger::analyzer
