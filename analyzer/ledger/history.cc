// Brings a history's records, each written at its own time, to one scale.
#include "analyzer/ledger/history.h"

#include "absl/container/flat_hash_map.h"

namespace cudaledger::analyzer {

using format::Quantity, format::Series, format::SeriesKey;

// The buckets of a run, and which of them a sample fell in.
struct Grid {
  template <class Points>
  TimeSeries Fill(Points points, double latest) const {
    TimeSeries values{std::vector(scale.buckets, kMissing), std::vector(scale.buckets, kMissing), latest};
    for (uint32_t bucket = 0; bucket < scale.buckets; ++bucket) {
      const format::Point point = points(bucket);
      if (!point.known() || !sampled[bucket]) continue;
      values.low[bucket] = point.low.value();
      values.mean[bucket] = point.mean.value();
    }
    return values;
  }
  TimeSeries Of(const Series& series, double latest) const {
    return Fill([&](uint32_t bucket) { return series.At(scale.level, bucket); }, latest);
  }
  TimeSeries Constant(format::SampleValue figure, double latest) const {
    return Fill([&](uint32_t) { return format::Point{figure, figure}; }, latest);
  }

  format::TimeScale scale;
  std::vector<bool> sampled;
};

struct SiteRecords {
  struct Live {
    double count = 0;
    double bytes = 0;
  };

  const Series* Find(SeriesKey key) const {
    const auto found = series.find(key);
    return found == series.end() ? nullptr : &found->second;
  }

  Grid grid;
  std::map<SeriesKey, Series> series;
  absl::flat_hash_map<format::SiteId, format::ConstantSeries> steps;
  std::vector<Live> live;
};

namespace {

constexpr format::SampleValue kZero = format::SampleValue::Of(0);
// A device's number comes from the file, and each one costs several series.
constexpr int kMaxDevices = 1024;

std::map<SeriesKey, uint64_t> KnownReadings(const Ledger& ledger) {
  std::map<SeriesKey, uint64_t> known;
  ledger.history.readings.ForEach([&](uint32_t, const format::LatestValue& reading) {
    if (const uint64_t stored = reading.counters.value_plus_one.Get()) known[reading.key] = stored - 1;
  });
  return known;
}

std::shared_ptr<SiteRecords> Gather(const Ledger& ledger, uint64_t latest_us) {
  auto records = std::make_shared<SiteRecords>();
  ledger.history.series.ForEach([&](uint32_t, const Series& series) {
    Series& kept = records->series.try_emplace(series.key, series).first->second;
    if (series.version > kept.version) kept = series;
  });
  ledger.history.steps.ForEach(
      [&](uint32_t, const format::ConstantSeries& step) { records->steps[step.site] = step; });
  records->live.resize(ledger.sites.slots.size());
  ledger.sites.ForEach([&](format::SiteId id, const format::Site& site) {
    const uint64_t made = site.counters.created.Get();
    records->live[id] = {static_cast<double>(made - std::min(made, site.counters.ended.Get())),
                         static_cast<double>(site.counters.live_bytes.Get())};
  });
  Grid& grid = records->grid;
  grid.scale = format::TimeScale::At(latest_us);
  const Series* sampled = records->Find({Quantity::kSampled});
  for (uint32_t bucket = 0; bucket < grid.scale.buckets; ++bucket)
    grid.sampled.push_back(sampled == nullptr || sampled->At(grid.scale.level, bucket).known());
  return records;
}

std::vector<format::SiteId> SitesWithHistory(const Ledger& ledger, const SiteRecords& records) {
  std::vector<format::SiteId> sites;
  ledger.sites.ForEach([&](format::SiteId id, const format::Site&) {
    const auto step = records.steps.find(id);
    if ((step != records.steps.end() && step->second.counters.dropped.Get() == 0) ||
        records.Find({Quantity::kSiteCount, -1, id}) != nullptr) {
      sites.push_back(id);
    }
  });
  return sites;
}

// Where a series belongs in the history, or null.
TimeSeries* PlaceOf(SeriesKey key, const Ledger& ledger, History& history) {
  if (key.device < -1 || key.device >= kMaxDevices) return nullptr;
  const auto of_device = [&](TimeSeries DeviceHistory::*values) {
    return key.device < 0 ? nullptr : &(history.devices[key.device].*values);
  };
  const auto of_kind = [&](TimeSeries Holdings::*values) {
    constexpr size_t kMaxName = 64;
    const std::string_view name = ledger.String(key.kind());
    if (name.empty() || name.size() > kMaxName) return static_cast<TimeSeries*>(nullptr);
    return &(history.kinds[{std::string(name), key.device}].*values);
  };
  const auto of_pool = [&](auto& by_pool) {
    const KindInfo* kind = FindPool(ledger.String(key.kind()));
    return kind == nullptr ? nullptr : &by_pool[{kind->pool, key.device}];
  };
  // clang-format off
  switch (key.quantity) {
    case Quantity::kKindCount:     return of_kind(&Holdings::count);
    case Quantity::kKindBytes:     return of_kind(&Holdings::bytes);
    case Quantity::kDeviceProcess: return of_device(&DeviceHistory::process);
    case Quantity::kDeviceUsed:    return of_device(&DeviceHistory::used);
    case Quantity::kDevicePools:   return of_device(&DeviceHistory::pools_reserved);
    case Quantity::kDeviceVmm:     return of_device(&DeviceHistory::vmm);
    case Quantity::kDeviceKernelStacks: return of_device(&DeviceHistory::kernel_stacks);
    case Quantity::kPoolOtherUse:  return of_pool(history.pool_other_use);
    case Quantity::kPoolLargestFree: return of_pool(history.pool_largest_free);
    case Quantity::kPoolReserved:  return of_pool(history.pool_reserved);
    case Quantity::kResident:      return &history.resident;
    case Quantity::kAllocatorKept: return &history.allocator_kept;
    case Quantity::kDescriptors:   return &history.descriptors;
    case Quantity::kAvailable:     return &history.available;
    case Quantity::kCgroupUsed:    return &history.cgroup_used;
    default:                       return nullptr;
  }
  // clang-format on
}

void ReadLatest(SeriesKey key, uint64_t value, const Ledger& ledger, const Grid& grid, History& history) {
  const bool of_device = key.device >= 0 && key.device < kMaxDevices;
  if (key.quantity == Quantity::kDeviceCapacity && of_device) history.devices[key.device].capacity = value;
  if (key.quantity == Quantity::kDeviceIntegrated && of_device)
    history.devices[key.device].shares_host_memory = value != 0;
  if (key.quantity == Quantity::kDeviceNumaNode && of_device)
    history.devices[key.device].managed_by_os = value != 0;
  if (key.quantity == Quantity::kCgroupLimit) history.cgroup_limit = value;
  if (key.quantity == Quantity::kDescriptorLimit) history.descriptor_limit = value;
  if (TimeSeries* values = PlaceOf(key, ledger, history)) {
    // A kind has no series until it holds something.
    const bool of_kind = key.quantity == Quantity::kKindCount || key.quantity == Quantity::kKindBytes;
    *values = grid.Constant(of_kind && history.sites_complete ? kZero : format::SampleValue::Missing(),
                            static_cast<double>(value));
  }
}

void ReadOtherProcesses(const Ledger& ledger, History& history) {
  std::map<int, const format::OtherProcesses*> newest;
  ledger.history.other_processes.ForEach([&](uint32_t, const format::OtherProcesses& record) {
    if (record.device < 0 || record.device >= kMaxDevices) return;
    const format::OtherProcesses*& kept = newest[static_cast<int>(record.device)];
    if (kept == nullptr || record.version > kept->version) kept = &record;
  });
  for (const auto& [device, record] : newest) {
    std::vector<OtherProcess>& other_processes = history.devices[device].other_processes;
    for (const format::OtherProcesses::Entry& entry : record->entries) {
      if (entry.bytes == 0) continue;
      other_processes.push_back({static_cast<uint32_t>(entry.pid),
                                 std::string(entry.name, strnlen(entry.name, sizeof entry.name)),
                                 entry.first_bytes, entry.first_us, entry.bytes});
    }
    std::ranges::stable_sort(other_processes, std::greater(), &OtherProcess::bytes);
  }
}

}  // namespace

Holdings History::Site(format::SiteId site) const {
  if (site_records == nullptr || site >= site_records->live.size()) return {};
  const SiteRecords& records = *site_records;
  const Grid& grid = records.grid;
  const SiteRecords::Live& live = records.live[site];
  if (const Series* count = records.Find({Quantity::kSiteCount, -1, site})) {
    const Series* bytes = records.Find({Quantity::kSiteBytes, -1, site});
    return {grid.Of(*count, live.count),
            bytes != nullptr ? grid.Of(*bytes, live.bytes) : grid.Constant(kZero, live.bytes)};
  }
  const auto found = records.steps.find(site);
  if (found == records.steps.end()) {
    if (!sites_complete && live.count != 0) return {};
    return {grid.Constant(kZero, live.count), grid.Constant(kZero, live.bytes)};
  }
  const format::ConstantSeries& step = found->second;
  if (step.counters.dropped.Get() != 0) return {};
  const auto values = [&](format::SampleValue amount, double latest) {
    return grid.Fill([&](uint32_t bucket) { return step.At(amount, bucket_us, bucket); }, latest);
  };
  return {values(step.count, live.count), values(step.bytes, live.bytes)};
}

uint64_t LatestSampleTime(const Ledger& ledger) { return KnownReadings(ledger)[{Quantity::kClock}]; }

History ReadHistory(const Ledger& ledger) {
  History history;
  ledger.history.peaks.ForEach([&](uint32_t, const format::Peak& peak) {
    if (!history.peak || peak.version > history.peak->version) history.peak = peak;
  });
  const std::map<SeriesKey, uint64_t> readings = KnownReadings(ledger);
  const auto clock = readings.find({Quantity::kClock});
  if (clock == readings.end()) return history;
  const std::shared_ptr<const SiteRecords> records = Gather(ledger, clock->second);
  const Grid& grid = records->grid;
  history.latest_us = clock->second;
  history.bucket_us = grid.scale.bucket_us();
  history.buckets = grid.scale.buckets;
  history.sites = SitesWithHistory(ledger, *records);
  history.sites_complete = !readings.contains({Quantity::kSitesIncomplete});
  history.site_records = records;
  for (const auto& [key, value] : readings) ReadLatest(key, value, ledger, grid, history);
  for (const auto& [key, series] : records->series) {
    if (TimeSeries* values = PlaceOf(key, ledger, history)) *values = grid.Of(series, values->latest);
  }
  for (auto& [kind, holdings] : history.kinds) {
    for (TimeSeries* values : {&holdings.count, &holdings.bytes}) {
      if (values->low.size() != history.buckets) *values = grid.Constant(kZero, values->latest);
    }
  }
  ReadOtherProcesses(ledger, history);
  return history;
}

}  // namespace cudaledger::analyzer
