// Sums one quantity's samples over a span, and appends the span to its series.
#pragma once

#include <bitset>

#include "format/history.h"
#include "preload/storage/table.h"

namespace cudaledger::preload {

// Zeroed, it is a quantity that has always been 0.
struct Track {
  void Add(float value, bool first_of_span) {
    low = first_of_span ? value : std::min(low, value);
    sum = (first_of_span ? 0 : sum) + value;
    last = value;
  }

  double sum;
  float low;
  float last;
  format::SampleValue rest;  // What a reader takes for the spans that have not been written.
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

  // Moves on to a later span. `sampled` says whether a sample fell in the one that was open.
  void Advance(format::TimeScale next, bool sampled) {
    sampled_[scale_.buckets] = sampled;
    const bool gap = !sampled || next.buckets * next.bucket_us() != (scale_.buckets + 1) * scale_.bucket_us();
    std::bitset<format::kMaxPoints> merged;
    for (uint64_t span = 0; span <= scale_.buckets; ++span) {
      if (sampled_[span]) merged[span >> (next.level - scale_.level)] = true;
    }
    sampled_ = merged;
    scale_ = next;
    if (!gap) return;
    constexpr format::SampleValue kOne = format::SampleValue::Of(1);
    Write(sampled_track_, {format::Quantity::kSampled}, scale_.buckets, kOne, [&](uint32_t span) {
      return sampled_[span] ? format::Point{kOne, kOne} : format::kNoPoint;
    });
  }

  bool Reserve(Track& track) {
    if (track.slot == 0) track.slot = store_.template Take<Series>(2);
    return track.slot != 0;
  }

  // Closes the open span, in which the track had `samples`. False if there was no room.
  bool Close(Track& track, format::SeriesKey subject, uint32_t samples) {
    if (PointOf(track, samples) == format::Point{track.rest, track.rest}) return true;
    if (track.slot == 0) {
      const format::Point always = {track.rest, track.rest};
      return Close(track, subject, samples, [&](uint32_t) { return always; });
    }
    const Series& first = store_.template At<Series>(track.slot);
    const Series& second = store_.template At<Series>(track.slot + 1);
    const Series& newer = first.version > second.version ? first : second;
    return Close(track, subject, samples, [&](uint32_t span) { return newer.At(scale_.level, span); });
  }

  // The same, with the earlier spans given by `earlier(span)`.
  template <class Earlier>
  bool Close(Track& track, format::SeriesKey subject, uint32_t samples, Earlier earlier) {
    const format::SampleValue rest =
        samples == 0 ? format::SampleValue::Missing() : format::SampleValue::Of(track.last);
    return Write(track, subject, scale_.buckets + 1, rest, [&](uint32_t span) {
      if (span == scale_.buckets) return PointOf(track, samples);
      return sampled_[span] ? earlier(span) : format::kNoPoint;
    });
  }

 private:
  static format::Point PointOf(const Track& track, uint32_t samples) {
    if (samples == 0) return format::kNoPoint;
    return {format::SampleValue::Of(track.low), format::SampleValue::Of(track.sum / samples)};
  }

  template <class Points>
  bool Write(Track& track, format::SeriesKey subject, uint32_t size, format::SampleValue rest,
             Points points) {
    if (!Reserve(track)) {
      track.rest = format::SampleValue::Missing();
      return false;
    }
    Series series{0, 0, subject, static_cast<uint16_t>(scale_.level), static_cast<uint16_t>(size), rest, {}};
    for (uint32_t span = 0; span < size; ++span) series.points[span] = points(span);
    PublishInTurn(store_.template At<Series>(track.slot), store_.template At<Series>(track.slot + 1), series);
    track.rest = rest;
    return true;
  }

  Store& store_;
  format::TimeScale scale_;
  std::bitset<format::kMaxPoints> sampled_;
  Track sampled_track_{};
};

}  // namespace cudaledger::preload
