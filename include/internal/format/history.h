// The tables that say what a process held over time, in a space that does not depend on how long it ran.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "format/records.h"

namespace cudaledger::format {

inline constexpr char kMetadataDriverVersion[] = "driver_version";
inline constexpr char kMetadataSystem[] = "system";  // The kernel's release, then the system's.
// "<ordinal> GPU-<uuid> <name>" for each in use; "MIG-" for an instance of a partitioned one.
inline constexpr char kMetadataDevice[] = "device";
inline constexpr char kMetadataNoHistory[] = "no_history";  // Why nothing was sampled.

// What happens within this time is one moment, such as one model being loaded or one batch being freed.
inline constexpr uint64_t kMomentUs = 250'000;

inline constexpr uint64_t kMinBucketUs = 50'000;
inline constexpr uint32_t kMaxPoints = 96;
inline constexpr uint32_t kMaxLevel = 32;

// How a run is divided. Buckets double in length whenever there would be kMaxPoints whole ones.
struct TimeScale {
  static constexpr TimeScale At(uint64_t time_us) {
    TimeScale scale;
    while (scale.level < kMaxLevel && time_us / scale.bucket_us() >= kMaxPoints) ++scale.level;
    scale.buckets = static_cast<uint32_t>(std::min<uint64_t>(time_us / scale.bucket_us(), kMaxPoints - 1));
    return scale;
  }
  constexpr uint64_t bucket_us() const { return kMinBucketUs << level; }
  bool operator==(const TimeScale&) const = default;

  uint32_t level = 0;
  uint32_t buckets = 0;  // The whole ones, and so the number of the one that is open.
};

// Values are only ever appended.
enum class Quantity : uint16_t {
  kClock,    // The time of the latest sample, which gives the TimeScale.
  kSampled,  // Missing in the buckets that no sample fell in.
  kSitesIncomplete,
  kSiteCount,  // For these two, SeriesKey::id is a site.
  kSiteBytes,
  kKindCount,  // For these two, it is the string that names a kind.
  kKindBytes,
  kDeviceProcess,
  kDeviceUsed,
  kDevicePools,
  kDeviceVmm,
  kDeviceCapacity,
  kDeviceIntegrated,
  kResident,
  kDescriptors,
  kDescriptorLimit,
  kAvailable,
  kCgroupUsed,
  kCgroupLimit,
  kAllocatorKept,
  kDeviceNumaNode,      // 1 if the operating system manages the device's memory.
  kDeviceKernelStacks,  // Reserved for kernels' stacks, beyond what a new context has.
  // For these three, SeriesKey::id names the kind of a pool's blocks.
  kPoolOtherUse,  // What the framework says is in use, beyond the blocks that are recorded.
  kPoolLargestFree,
  kPoolReserved,  // Only after attaching, when its buffers are not all known.
};

struct SeriesKey {
  SiteId site() const { return SiteId{id}; }
  StringId kind() const { return StringId{id}; }

  Quantity quantity;
  int16_t device = -1;
  uint32_t id = 0;

  auto operator<=>(const SeriesKey&) const = default;  // NOLINT(modernize-use-nullptr)
};

// The bits of a float. Any that is not a finite amount means that there is no value.
struct SampleValue {
  static constexpr SampleValue Of(double value) {
    return {std::bit_cast<uint32_t>(static_cast<float>(value))};
  }
  static constexpr SampleValue Missing() { return {0x7FC00000}; }
  constexpr bool known() const { return bits < 0x7F800000; }
  constexpr float value() const { return std::bit_cast<float>(known() ? bits : Missing().bits); }
  bool operator==(const SampleValue&) const = default;

  uint32_t bits;
};

// The lowest and the mean of the samples in one bucket.
struct Point {
  SampleValue low;
  SampleValue mean;

  constexpr bool known() const { return low.known() && mean.known(); }
  bool operator==(const Point&) const = default;
};
inline constexpr Point kNoPoint = {SampleValue::Missing(), SampleValue::Missing()};

// One quantity over the run. A key has two, written in turn; the higher `version` counts.
struct Series {
  static constexpr char kTable[] = "series";

  // Point `index` of a run divided at another level.
  constexpr Point At(uint32_t other_level, uint32_t index) const {
    const uint64_t own = std::min<uint32_t>(size, kMaxPoints);
    const int shift = static_cast<int>(other_level) - static_cast<int>(std::min<uint32_t>(level, kMaxLevel));
    const uint64_t first = shift < 0 ? uint64_t{index} >> -shift : uint64_t{index} << shift;
    const uint64_t end = first + (uint64_t{1} << std::max(shift, 0));
    float low = std::numeric_limits<float>::infinity();
    double sum = 0;
    double weight = 0;
    const auto add = [&](Point point, uint64_t times) {
      if (!point.known()) return;
      low = std::min(low, point.low.value());
      sum += double{point.mean.value()} * static_cast<double>(times);
      weight += static_cast<double>(times);
    };
    for (uint64_t at = first; at < std::min(end, own); ++at) add(points[at], 1);
    if (end > own) add({rest, rest}, end - std::max(first, own));
    return weight == 0 ? kNoPoint : Point{SampleValue::Of(low), SampleValue::Of(sum / weight)};
  }

  uint32_t checksum;
  uint32_t version;
  SeriesKey key;
  uint16_t level;
  uint16_t size;
  SampleValue
      rest;  // What holds after the last point, so that a series which stays still is not written again.
  Point points[kMaxPoints];
};

// The history of a site that has held one constant amount. A Series of the site takes its place.
struct ConstantSeries {
  static constexpr char kTable[] = "steps";

  // `amount` is `count` or `bytes`.
  Point At(SampleValue amount, uint64_t bucket_us, uint32_t index) const {
    if (counters.dropped.Get() != 0 || !amount.known()) return kNoPoint;
    const uint64_t until_us = counters.until_us.Get();
    const uint64_t from = std::max(since_us, index * bucket_us);
    const uint64_t to = std::min(until_us != 0 ? until_us : UINT64_MAX, (index + 1) * bucket_us);
    const double share = to > from ? static_cast<double>(to - from) / static_cast<double>(bucket_us) : 0;
    return {share == 1 ? amount : SampleValue::Of(0), SampleValue::Of(amount.value() * share)};
  }

  uint32_t checksum;
  SiteId site;
  uint64_t since_us;
  SampleValue count;
  SampleValue bytes;
  struct Counters {
    Counter until_us;  // 0 while it is held.
    Counter dropped;   // 1 if it went on to change, and there was no room to say how.
  } counters;
};

// A quantity at the latest sample.
struct LatestValue {
  static constexpr char kTable[] = "readings";
  uint32_t checksum;
  uint32_t unused;
  SeriesKey key;
  struct Counters {
    Counter value_plus_one;  // 0 if there is no value.
  } counters;
};

// The other processes that hold most of a device. A device has two, written in turn.
struct OtherProcesses {
  static constexpr char kTable[] = "neighbours";
  struct Entry {
    uint64_t pid;
    uint64_t first_us;
    uint64_t first_bytes;
    uint64_t bytes;  // 0 in an unused entry.
    char name[16];
  };
  static constexpr int kEntries = 16;
  uint32_t checksum;
  uint32_t version;
  int64_t device;
  Entry entries[kEntries];
};

// The most device memory that was tracked at once, and who held it. There are two, written in turn.
struct Peak {
  static constexpr char kTable[] = "peaks";
  static constexpr int kEntries = 16;
  uint32_t checksum;
  uint32_t version;
  uint64_t time_us;
  uint64_t bytes;
  TopSites::Entry holders[kEntries];
};

}  // namespace cudaledger::format
