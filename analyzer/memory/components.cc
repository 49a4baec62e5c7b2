// What the driver takes for buffers, pools, contexts and handles.
#include "analyzer/memory/components.h"

#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "analyzer/growth/forecast.h"
#include "config/settings.h"

namespace cudaledger::analyzer {
namespace {

constexpr int kEveryDevice = -2;

// Applies `change(value, span)` to the means and the latest figure. Derived curves have no lows of their own.
template <class Change>
Curve Derived(Curve curve, Change change) {
  for (size_t span = 0; span < curve.mean.size(); ++span)
    curve.mean[span] = static_cast<float>(change(curve.mean[span], span));
  curve.latest = change(curve.latest, curve.mean.size());
  curve.low = curve.mean;
  return curve;
}

Curve Sum(const History& history, std::initializer_list<Kind> kinds, int device, Curve Holdings::*measure) {
  Curve sum;
  for (const auto& [key, holdings] : history.kinds) {
    for (const Kind kind : kinds) {
      if (key.first == Info(kind).name && (device == kEveryDevice || device == key.second))
        AddTo(sum, holdings.*measure);
    }
  }
  return sum;
}

// A site's live buffers show how its sizes round. If it has none left, their mean size has to do.
Curve Rounding(const Ledger& ledger, const History& history, int device) {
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
  Curve sum;
  for (const format::SiteId number : history.sites) {
    const auto sizes = live.find(number);
    if (sizes == live.end()) continue;
    const Holdings holdings = history.Site(number);
    AddTo(sum, Derived(holdings.bytes, [&](double bytes, size_t span) {
            if (sizes->second.asked > 0) return bytes * (sizes->second.taken / sizes->second.asked - 1);
            const double count = ValueAt(holdings.count, span);
            return count > 0 ? count * Rounded(std::floor(bytes / count)) - bytes : 0;
          }));
  }
  return sum;
}

// Further references to a primary context open nothing.
Curve CountOf(Kind context_kind, const History& history, int device) {
  const Curve count = Sum(history, {context_kind}, device, &Holdings::count);
  if (context_kind == Kind::kContext) return count;
  return Derived(count, [](double references, size_t) { return std::min(references, 1.0); });
}

// Adds a device's contexts, at the mean cost measured for them. Only live ones keep their measurement.
void AddContexts(Share& share, const Ledger& ledger, const History& history, int device, bool on_host) {
  for (const Kind kind : {Kind::kPrimaryContext, Kind::kContext}) {
    const bool primary = kind == Kind::kPrimaryContext;
    const Curve count = CountOf(kind, history, device);
    double sum = 0;
    double measured = 0;
    ledger.contexts.ForEach([&](uint32_t, const format::Context& context) {
      const uint64_t cost = on_host ? context.host_cost : context.device_cost;
      if (context.device != device || (context.primary != 0) != primary || cost == 0) return;
      sum += static_cast<double>(cost);
      ++measured;
    });
    const Cost typical = TypicalCost(Info(kind));
    share.estimated |= measured == 0 && Highest(count) > 0;
    AddTo(share.curve, count, measured != 0 ? sum / measured : on_host ? typical.host : typical.device);
  }
}

Share Handles(const History& history, int device, double Cost::*side) {
  Share share{Share::kHandles, true, {}};
  for (const Kind kind : {Kind::kStream, Kind::kEvent})
    AddTo(share.curve, Sum(history, {kind}, device, &Holdings::count), TypicalCost(Info(kind)).*side);
  return share;
}

double AtFirst(const Curve& curve) {
  const auto first = std::ranges::find_if(curve.low, [](float bytes) { return !std::isnan(bytes); });
  return first == curve.low.end() ? 0 : *first;
}

// What was there at the first CUDA call has a share of its own.
Curve Gained(const Curve& curve) {
  return Derived(curve,
                 [first = AtFirst(curve)](double bytes, size_t) { return std::max(bytes - first, 0.0); });
}

// What contexts own is part of their cost.
Curve HeapSinceCuda(const History& history, const Process& process) {
  Curve heap = Sum(history, {Kind::kHostMemory}, kEveryDevice, &Holdings::bytes);
  for (const Site& site : process.sites) {
    if (site.kind != &Info(Kind::kContext) && site.kind != &Info(Kind::kPrimaryContext)) continue;
    for (const format::SiteId record : site.owned_host_records) AddTo(heap, history.Site(record).bytes, -1);
  }
  return Gained(heap);
}

std::vector<Share> WithoutEmpty(std::vector<Share> shares) {
  std::erase_if(shares, [](const Share& share) {
    return !(share.curve.latest > 0) &&
           std::ranges::none_of(share.curve.mean, [](float bytes) { return bytes > 0; });
  });
  return shares;
}

}  // namespace

Curve CostOfFirstContext(const Account& account, const History& history) {
  const Share* contexts = account.Find(Share::kContexts);
  if (contexts == nullptr) return {};
  Curve count;
  for (const auto& [device, unused] : history.devices) {
    for (const Kind kind : {Kind::kPrimaryContext, Kind::kContext}) {
      if (account.device < 0 || account.device == device) AddTo(count, CountOf(kind, history, device));
    }
  }
  return Derived(contexts->curve,
                 [&](double bytes, size_t span) { return bytes / std::fmax(ValueAt(count, span), 1); });
}

std::vector<Share> SharesOfDevice(const Ledger& ledger, const History& history, int device) {
  const auto bytes_of = [&](std::initializer_list<Kind> kinds) {
    return Sum(history, kinds, device, &Holdings::bytes);
  };
  const DeviceHistory& figures = history.devices.at(device);
  const Curve pooled = bytes_of({Kind::kAsyncMemory, Kind::kGraphMemory});
  Curve tracked = bytes_of({Kind::kDeviceMemory, Kind::kArray});
  AddTo(tracked, pooled);
  const auto or_zero = [](double bytes, size_t) { return std::isnan(bytes) ? 0 : bytes; };
  AddTo(tracked, Derived(figures.vmm, or_zero));
  const Curve kept = Derived(figures.pools_reserved, [&](double reserved, size_t span) {
    return std::isnan(reserved) ? 0 : std::max(reserved - ValueAt(pooled, span), 0.0);
  });
  Share contexts{Share::kContexts, false, {}};
  AddContexts(contexts, ledger, history, device, false);
  return WithoutEmpty({{Share::kTracked, false, tracked},
                       contexts,
                       {Share::kPools, false, kept},
                       {Share::kKernelStacks, true, Derived(figures.kernel_stacks, or_zero)},
                       {Share::kRounding, true, Rounding(ledger, history, device)},
                       Handles(history, device, &Cost::device),
                       {Share::kManaged, true, bytes_of({Kind::kManagedMemory})}});
}

std::vector<Share> SharesOfHost(const Ledger& ledger, const History& history, const Process& process) {
  const double earlier = AtFirst(history.resident);
  Share contexts{Share::kContexts, false, {}};
  for (const auto& [device, unused] : history.devices) AddContexts(contexts, ledger, history, device, true);
  // Registered memory is the program's own, and managed memory is wherever it was last used.
  return WithoutEmpty(
      {{Share::kEarlier, false, Derived(history.resident, [&](double, size_t) { return earlier; })},
       {Share::kTracked, true,
        Sum(history, {Kind::kPinnedMemory, Kind::kRegisteredMemory}, kEveryDevice, &Holdings::bytes)},
       contexts,
       process.heap.sampled() ? Share() : Handles(history, kEveryDevice, &Cost::host),
       {Share::kManaged, true, Sum(history, {Kind::kManagedMemory}, kEveryDevice, &Holdings::bytes)},
       {Share::kHeap, true, HeapSinceCuda(history, process)},
       {Share::kAllocator, true, Gained(history.allocator_kept)}});
}

}  // namespace cudaledger::analyzer
