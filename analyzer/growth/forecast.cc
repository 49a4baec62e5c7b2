// Divides what is free by the rate at which it goes.
#include "analyzer/growth/forecast.h"

#include <cmath>

namespace cudaledger::analyzer {
namespace {

constexpr double kKiB = 1 << 10;
constexpr double kMiB = 1 << 20;
constexpr double kHorizonSeconds = 90 * 86400;
// Six seconds say little about the next two months.
constexpr double kMaxExtrapolation = 1000;

void Consider(std::optional<Forecast>& first, Forecast::Limit limit, int device, double room, double rate) {
  if (!(rate > 0) || std::isnan(room)) return;
  const double seconds = std::max(room, 0.0) / rate;
  if (seconds < (first ? first->seconds : kHorizonSeconds)) first = {limit, device, seconds};
}

// A bucket can be hours long, so the latest value stands for the last one.
double LatestOrAt(const TimeSeries& series, size_t bucket) {
  if (series.mean.empty()) return kMissing;
  return bucket + 1 >= series.mean.size() && !std::isnan(series.latest) ? std::max(series.latest, 0.0)
                                                                        : ValueAt(series, bucket);
}

// Live buffers show how their sizes round. If there are none left, their mean size has to do.
double TakenPerByte(const KindInfo& kind, const Totals& totals, const Growth& growth) {
  if (!IsRounded(kind)) return 1;
  if (totals.footprint != 0 && totals.bytes != 0)
    return 1 + static_cast<double>(totals.rounding_bytes) / static_cast<double>(totals.bytes);
  if (growth.count_reached == 0 || growth.bytes_reached < growth.count_reached) return 1;
  // Both are rounded means. Too small a size costs little here, but one byte too many can cost a granule.
  const double size =
      static_cast<double>(growth.bytes_reached) / static_cast<double>(growth.count_reached + 1);
  return std::max(
      Rounded(size) * static_cast<double>(growth.count_reached) / static_cast<double>(growth.bytes_reached),
      1.0);
}

}  // namespace

Cost TypicalCost(const KindInfo& kind) {
  if (kind.Is(Kind::kContext, Kind::kPrimaryContext)) return {524 * kMiB, 89 * kMiB};
  if (kind.Is(Kind::kStream)) return {560 * kKiB, 16 * kKiB};
  if (kind.Is(Kind::kEvent)) return {0, 0.6 * kKiB};
  return {};
}

bool IsRounded(const KindInfo& kind) { return kind.Is(Kind::kDeviceMemory, Kind::kArray); }

double Rounded(double bytes) {
  constexpr double kGranule = 2 << 20;
  constexpr double kAlignment = 512;
  if (bytes > kGranule) return std::ceil(bytes / kGranule) * kGranule;
  return bytes <= 0 ? 0 : kGranule / std::floor(kGranule / (std::ceil(bytes / kAlignment) * kAlignment));
}

Cost RateOf(const KindInfo& kind, const Totals& totals, const Growth& growth) {
  if (!growth.growing() || growth.untouched) return {};
  // Further references to a primary context cost nothing.
  Cost each = kind.Is(Kind::kPrimaryContext) ? Cost() : TypicalCost(kind);
  if (kind.Is(Kind::kContext) && totals.device_cost != 0 && totals.count != 0) {
    const auto count = static_cast<double>(totals.count);
    each = {static_cast<double>(totals.device_cost) / count, static_cast<double>(totals.host_cost) / count};
  }
  Cost rate{each.device * growth.count_per_second, each.host * growth.count_per_second};
  if (kind.Is(kOnHost | kSampled)) rate.host += growth.bytes_per_second;
  rate.host = std::max(rate.host, growth.owned_host_per_second);
  if (kind.Is(kOnDevice | kLibraryHandle) || kind.pool != nullptr)
    rate.device += growth.bytes_per_second * TakenPerByte(kind, totals, growth);
  return rate += growth.side_effects;
}

std::optional<Forecast> ForecastOf(const History& history, int device, Cost per_second, size_t first_bucket,
                                   size_t end_bucket) {
  const size_t bucket = end_bucket - 1;
  std::optional<Forecast> first;
  const auto known = history.devices.find(device);
  double from_system = per_second.host;
  if (known != history.devices.end() && known->second.shares_host_memory) {
    from_system += per_second.device;
  } else if (known != history.devices.end() && known->second.capacity != 0) {
    const double room = static_cast<double>(known->second.capacity) - LatestOrAt(known->second.used, bucket);
    Consider(first, Forecast::kDevice, device, room, per_second.device);
  }
  Consider(first, Forecast::kHost, -1, LatestOrAt(history.available, bucket), from_system);
  if (history.cgroup_limit != 0) {
    const double room = static_cast<double>(history.cgroup_limit) - LatestOrAt(history.cgroup_used, bucket);
    Consider(first, Forecast::kCgroup, -1, room, per_second.host);
  }
  if (history.descriptor_limit != 0) {
    const double room =
        static_cast<double>(history.descriptor_limit) - LatestOrAt(history.descriptors, bucket);
    Consider(first, Forecast::kDescriptors, -1, room, per_second.descriptors);
  }
  const double observed = Seconds((end_bucket - first_bucket) * history.bucket_us);
  return first && first->seconds <= kMaxExtrapolation * observed ? first : std::nullopt;
}

void DropForecastsAfterFailure(Process& process) {
  if (std::ranges::none_of(process.sites, [](const Site& site) { return site.growth.exhausted_memory; }))
    return;
  for (Finding& finding : process.findings) finding.forecast.reset();
  for (MemoryBreakdown& memory : process.memory) memory.forecast.reset();
  for (Cause& cause : process.diagnosis.causes) cause.forecast.reset();
}

}  // namespace cudaledger::analyzer
