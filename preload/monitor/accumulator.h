// Turns samples into the records of a history. It reads no clock, so tests can play weeks through it.
#pragma once

#include <optional>

#include "preload/monitor/site_history.h"

namespace cudaledger::preload {

inline constexpr uint64_t kSamplesPerBucket = 4;
inline constexpr uint64_t kMaxPauseUs = 1'000'000;

// The time to the next sample. It varies with `random`, so that no rhythm of the program's hides from it.
constexpr uint64_t PauseAfter(uint64_t now_us, uint64_t random, uint64_t max_us = kMaxPauseUs) {
  const uint64_t mean = std::min(format::TimeScale::At(now_us).bucket_us() / kSamplesPerBucket, max_us);
  return mean / 2 + random % mean;
}

// A sample is Begin, then Site for every site in order, then any gauges, then End. One thread uses it.
template <class Store>
class Accumulator {
 public:
  using Quantity = format::Quantity;

  explicit Accumulator(Store& store) : store_(store), writer_(store) {}

  void Begin(uint64_t now_us) {
    now_us_ = std::max(now_us, now_us_);
    if (const format::TimeScale scale = format::TimeScale::At(now_us_); scale != writer_.scale()) {
      if (samples_ != 0) CloseBucket();
      writer_.Advance(scale, samples_ != 0);
      samples_ = 0;
    }
    for (KindTotal& total : kinds_) total.count = total.bytes = 0;
  }

  // The host heap's sites are many, and must not take the room of the others.
  void Site(format::SiteId id, const format::Site& site, uint64_t count, uint64_t bytes,
            bool of_heap = false) {
    if (id > sites_.size() && !AddSite(id, site, of_heap)) {
      complete_ = false;
      return;
    }
    SiteEntry& entry = sites_[id - 1];
    entry.history.Add(static_cast<float>(count), static_cast<float>(bytes), now_us_, samples_ == 0);
    kinds_[entry.kind].count += count;
    kinds_[entry.kind].bytes += bytes;
  }

  // A quantity with a series. One that is left out of a sample keeps its latest value.
  void Gauge(format::SeriesKey key, std::optional<uint64_t> value) {
    SeriesState* series = Find(key, value.has_value());
    if (series == nullptr) return;
    if (value) series->sums.Add(static_cast<float>(*value), series->samples++ == 0);
    SetLatest(*series, value);
  }

  // A quantity of which only the latest value is kept.
  void Note(format::SeriesKey key, std::optional<uint64_t> value) {
    if (SeriesState* series = Find(key, value.has_value())) SetLatest(*series, value);
  }

  // The latest values of the kinds are to be compared with the devices', so they change only with those.
  void End(bool with_devices = true) {
    for (KindTotal& total : kinds_) {
      total.counts.sums.Add(static_cast<float>(total.count), samples_ == 0);
      total.sizes.sums.Add(static_cast<float>(total.bytes), samples_ == 0);
      if (!with_devices) continue;
      SetLatest(total.counts, total.count);
      SetLatest(total.sizes, total.bytes);
    }
    ++samples_;
    if (!complete_) Note({Quantity::kSitesIncomplete}, 1);
    Note({Quantity::kClock}, now_us_);
  }

  void Free() {
    sites_.Free();
    kinds_.Free();
    gauges_.Free();
  }

 private:
  struct SeriesState {
    format::SeriesKey key;
    BucketSums sums = {};
    uint32_t samples = 0;
    uint32_t reading = 0;
  };
  struct KindTotal {
    SeriesState counts;
    SeriesState sizes;
    uint64_t count = 0;
    uint64_t bytes = 0;
  };
  struct SiteEntry {
    SiteHistory history;
    uint32_t kind;  // Its place in kinds_.
    bool of_heap;
  };

  bool AddSite(format::SiteId id, const format::Site& site, bool of_heap) {
    const format::SeriesKey counts{Quantity::kKindCount, site.device, site.kind};
    const format::SeriesKey sizes{Quantity::kKindBytes, site.device, site.kind};
    uint32_t kind = 0;
    while (kind < kinds_.size() && kinds_[kind].counts.key != counts) ++kind;
    if (kind == kinds_.size() && !kinds_.Push({{counts}, {sizes}})) return false;
    return id == sites_.size() + 1 && sites_.Push({{}, kind, of_heap});
  }

  SeriesState* Find(format::SeriesKey key, bool add) {
    for (SeriesState& series : gauges_) {
      if (series.key == key) return &series;
    }
    SeriesState series{key};
    series.sums.rest = format::SampleValue::Missing();
    return add && gauges_.Push(series) ? gauges_.end() - 1 : nullptr;
  }

  void SetLatest(SeriesState& series, std::optional<uint64_t> value) {
    const uint64_t stored = value && *value < format::Counter::kLimit - 1 ? *value + 1 : 0;
    if (series.reading != 0) {
      format::Counter& counter =
          store_.template At<format::LatestValue>(series.reading).counters.value_plus_one;
      if (counter.Get() != stored) counter.Set(stored);
    } else if ((series.reading = store_.template Take<format::LatestValue>(1)) != 0) {
      format::LatestValue reading{0, 0, series.key, {}};
      reading.counters.value_plus_one.Set(stored);
      Publish(store_.template At<format::LatestValue>(series.reading), reading);
    }
  }

  void CloseBucket() {
    for (SeriesState& series : gauges_)
      writer_.Close(series.sums, series.key, std::exchange(series.samples, 0));
    for (KindTotal& total : kinds_) {
      for (SeriesState* series : {&total.counts, &total.sizes})
        complete_ &= writer_.Close(series->sums, series->key, samples_);
    }
    for (format::SiteId id{1}; id <= sites_.size(); ++id) {
      SiteEntry& entry = sites_[id - 1];
      complete_ &=
          entry.history.Close(id, samples_, store_, writer_, entry.of_heap ? heap_allowance_ : allowance_) ||
          entry.of_heap;
    }
  }

  Store& store_;
  SeriesWriter<Store> writer_;
  SeriesAllowance allowance_;
  SeriesAllowance heap_allowance_;
  PrivateVector<SiteEntry> sites_;
  PrivateVector<KindTotal> kinds_;
  PrivateVector<SeriesState> gauges_;
  uint64_t now_us_ = 0;
  uint32_t samples_ = 0;  // In the open bucket.
  bool complete_ = true;
};

}  // namespace cudaledger::preload
