// Sums one quantity's samples over a bucket, and appends the bucket to its series.
#pragma once

#include <bitset>

#include "format/history.h"
#include "preload/storage/table.h"

namespace cudaledger::preload {

// Zeroed, it is a quantity that has always been 0.
struct BucketSums {
  void Add(float value, bool first_of_bucket) {
    low = first_of_bucket ? value : std::min(low, value);
    sum = (first_of_bucket ? 0 : sum) + value;
    last = value;
  }

  double sum;
  float low;
  float last;
  format::SampleValue rest;  // What a reader takes for the buckets that have not been written.
  uint32_t slot;             // The first of its two records, or 0.
};

// A Store has `Take<Record>(count)`, which gives the first of adjacent empty slots or 0, and
// `At<Record>(number)`.
template <class Store>
class SeriesWriter {
 public:
  using Series = format::Series;

  explicit SeriesWriter(Store& store) : store_(store) {}

  const format::TimeScale& scale() const { return scale_; }

  // Moves on to a later bucket. `sampled` says whether a sample fell in the one that was open.
  void Advance(format::TimeScale next, bool sampled) {
    sampled_[scale_.buckets] = sampled;
    const bool gap = !sampled || next.buckets * next.bucket_us() != (scale_.buckets + 1) * scale_.bucket_us();
    std::bitset<format::kMaxPoints> merged;
    for (uint64_t bucket = 0; bucket <= scale_.buckets; ++bucket) {
      if (sampled_[bucket]) merged[bucket >> (next.level - scale_.level)] = true;
    }
    sampled_ = merged;
    scale_ = next;
    if (!gap) return;
    constexpr format::SampleValue kOne = format::SampleValue::Of(1);
    Write(sampled_sums_, {format::Quantity::kSampled}, scale_.buckets, kOne, [&](uint32_t bucket) {
      return sampled_[bucket] ? format::Point{kOne, kOne} : format::kNoPoint;
    });
  }

  bool Reserve(BucketSums& sums) {
    if (sums.slot == 0) sums.slot = store_.template Take<Series>(2);
    return sums.slot != 0;
  }

  // Closes the open bucket, in which the track had `samples`. False if there was no room.
  bool Close(BucketSums& sums, format::SeriesKey key, uint32_t samples) {
    if (PointOf(sums, samples) == format::Point{sums.rest, sums.rest}) return true;
    if (sums.slot == 0) {
      const format::Point always = {sums.rest, sums.rest};
      return Close(sums, key, samples, [&](uint32_t) { return always; });
    }
    const Series& first = store_.template At<Series>(sums.slot);
    const Series& second = store_.template At<Series>(sums.slot + 1);
    const Series& newer = first.version > second.version ? first : second;
    return Close(sums, key, samples, [&](uint32_t bucket) { return newer.At(scale_.level, bucket); });
  }

  // The same, with the earlier buckets given by `earlier(bucket)`.
  template <class Earlier>
  bool Close(BucketSums& sums, format::SeriesKey key, uint32_t samples, Earlier earlier) {
    const format::SampleValue rest =
        samples == 0 ? format::SampleValue::Missing() : format::SampleValue::Of(sums.last);
    return Write(sums, key, scale_.buckets + 1, rest, [&](uint32_t bucket) {
      if (bucket == scale_.buckets) return PointOf(sums, samples);
      return sampled_[bucket] ? earlier(bucket) : format::kNoPoint;
    });
  }

 private:
  static format::Point PointOf(const BucketSums& sums, uint32_t samples) {
    if (samples == 0) return format::kNoPoint;
    return {format::SampleValue::Of(sums.low), format::SampleValue::Of(sums.sum / samples)};
  }

  template <class Points>
  bool Write(BucketSums& sums, format::SeriesKey key, uint32_t size, format::SampleValue rest,
             Points points) {
    if (!Reserve(sums)) {
      sums.rest = format::SampleValue::Missing();
      return false;
    }
    Series series{0, 0, key, static_cast<uint16_t>(scale_.level), static_cast<uint16_t>(size), rest, {}};
    for (uint32_t bucket = 0; bucket < size; ++bucket) series.points[bucket] = points(bucket);
    PublishDoubleBuffered(store_.template At<Series>(sums.slot), store_.template At<Series>(sums.slot + 1),
                          series);
    sums.rest = rest;
    return true;
  }

  Store& store_;
  format::TimeScale scale_;
  std::bitset<format::kMaxPoints> sampled_;
  BucketSums sampled_sums_{};
};

}  // namespace cudaledger::preload
