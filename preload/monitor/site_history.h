// Gives one site the cheapest record that tells its history: none, a step, or a pair of series.
#pragma once

#include "preload/monitor/series_writer.h"

namespace cudaledger::preload {

// How many sites may have series. The last quarter is kept for sites that hold many handles, so that a
// leak which starts late still finds room.
class SeriesAllowance {
 public:
  static constexpr uint32_t kMaxSites = 16384;
  static constexpr float kManyHandles = 16;

  bool Allows(float count) const { return given_ < (count >= kManyHandles ? kMaxSites : kMaxSites / 4 * 3); }
  void Give() { ++given_; }

 private:
  uint32_t given_ = 0;
};

// Zeroed, it is a site that has held nothing.
class SiteHistory {
 public:
  void Add(float count, float bytes, uint64_t now_us, bool first_of_bucket) {
    // The two counters are not read at one instant.
    if (count == 0) bytes = 0;
    if (count != count_.last || bytes != bytes_.last) {
      changes_ = static_cast<uint8_t>(std::min(changes_ + 1, kManyChanges));
      changed_us_ = now_us;
    }
    count_.Add(count, first_of_bucket);
    bytes_.Add(bytes, first_of_bucket);
    busy_ = (first_of_bucket ? 0 : busy_) + (count != 0 ? 1 : 0);
  }

  // Closes a bucket that had `samples`. False if the site's history could not be kept.
  template <class Store>
  bool Close(format::SiteId site, uint32_t samples, Store& store, SeriesWriter<Store>& writer,
             SeriesAllowance& allowance) {
    // Short-lived handles, which a sample catches now and then, would otherwise make the ledger grow.
    const bool stays = 2 * busy_ >= samples;
    switch (state_) {
      case kSeries: {
        const bool counted = writer.Close(count_, {format::Quantity::kSiteCount, -1, site}, samples);
        return writer.Close(bytes_, {format::Quantity::kSiteBytes, -1, site}, samples) && counted;
      }
      case kStep:
        if (changes_ == 1) return true;
        if (changes_ != 2 || count_.last != 0) break;
        store.template At<format::ConstantSeries>(step_).counters.until_us.Set(changed_us_);
        state_ = kEmpty;
        changes_ = 0;
        return true;
      case kEmpty:
        if (!stays) {
          if (count_.last == 0) changes_ = 0;
          return true;
        }
        if (changes_ != 1 || step_ != 0) break;
        state_ = AddStep(site, store) ? kStep : kDropped;
        return state_ == kStep;
      case kDropped:
        if (!stays) return false;
    }
    return StartSeries(site, samples, store, writer, allowance);
  }

 private:
  enum State : uint8_t { kEmpty, kStep, kSeries, kDropped };
  static constexpr int kManyChanges = 3;

  format::ConstantSeries StepFromNow(format::SiteId site) const {
    return {0, site, changed_us_, format::SampleValue::Of(count_.last), format::SampleValue::Of(bytes_.last),
            {}};
  }

  template <class Store>
  bool AddStep(format::SiteId site, Store& store) {
    step_ = store.template Take<format::ConstantSeries>(1);
    if (step_ != 0) Publish(store.template At<format::ConstantSeries>(step_), StepFromNow(site));
    return step_ != 0;
  }

  template <class Store>
  bool StartSeries(format::SiteId site, uint32_t samples, Store& store, SeriesWriter<Store>& writer,
                   SeriesAllowance& allowance) {
    format::ConstantSeries past =
        step_ != 0 ? store.template At<format::ConstantSeries>(step_) : format::ConstantSeries{};
    const bool has_bytes = bytes_.sum != 0 || past.bytes.value() != 0;
    if (!allowance.Allows(count_.last) || !writer.Reserve(count_) || (has_bytes && !writer.Reserve(bytes_))) {
      if (state_ != kDropped && (step_ != 0 || AddStep(site, store)))
        store.template At<format::ConstantSeries>(step_).counters.dropped.Set(1);
      state_ = kDropped;
      return false;
    }
    allowance.Give();
    if (state_ == kDropped) past.counters.dropped.Set(1);
    const auto start = [&](BucketSums& sums, format::Quantity quantity, format::SampleValue amount) {
      writer.Close(sums, {quantity, -1, site}, samples,
                   [&](uint32_t bucket) { return past.At(amount, writer.scale().bucket_us(), bucket); });
    };
    // A reader takes a site with a series of counts and none of bytes to have had no bytes.
    if (bytes_.slot != 0) start(bytes_, format::Quantity::kSiteBytes, past.bytes);
    start(count_, format::Quantity::kSiteCount, past.count);
    state_ = kSeries;
    return true;
  }

  BucketSums count_;
  BucketSums bytes_;
  uint64_t changed_us_;
  uint32_t step_;
  uint32_t busy_;  // The open bucket's samples at which it held something.
  State state_;
  uint8_t changes_;  // Since it was last empty at the end of a bucket.
};

}  // namespace cudaledger::preload
