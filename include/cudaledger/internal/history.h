// The tables that say what a process held over time, in a space that does not depend on how long it ran.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "cudaledger/internal/records.h"

namespace cudaledger::format {

inline constexpr char kFactDriverVersion[] = "driver_version";
inline constexpr char kFactSystem[] = "system";  // The kernel's release, then the system's.
// "<ordinal> GPU-<uuid> <name>" for each in use; "MIG-" for an instance of a partitioned one.
inline constexpr char kFactDevice[] = "device";
inline constexpr char kFactNoHistory[] = "no_history";  // Why nothing was sampled.

inline constexpr uint64_t kShortestSpanUs = 50'000;
inline constexpr uint32_t kMostPoints = 96;
inline constexpr uint32_t kMostLevel = 32;

// How a run is divided. Spans double in length whenever there would be kMostPoints whole ones.
struct Scale {
  static constexpr Scale At(uint64_t time_us) {
    Scale scale;
    while (scale.level < kMostLevel && time_us / scale.span_us() >= kMostPoints) ++scale.level;
    scale.spans = static_cast<uint32_t>(std::min<uint64_t>(time_us / scale.span_us(), kMostPoints - 1));
    return scale;
  }
  constexpr uint64_t span_us() const { return kShortestSpanUs << level; }
  bool operator==(const Scale&) const = default;

  uint32_t level = 0;
  uint32_t spans = 0;  // The whole ones, and so the number of the one that is open.
};

// Values are only ever appended.
enum class Quantity : uint16_t {
  kClock,    // The time of the latest sample, which gives the Scale.
  kSampled,  // Missing in the spans that no sample fell in.
  kSitesIncomplete,
  kSiteCount,  // For these two, Subject::id is a site.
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
};

struct Subject {
  Quantity quantity;
  int16_t device = -1;
  uint32_t id = 0;

  auto operator<=>(const Subject&) const = default;  // NOLINT(modernize-use-nullptr)
};

// The bits of a float. Any that is not a finite amount means that there is no figure.
struct Figure {
  static constexpr Figure Of(double value) { return {std::bit_cast<uint32_t>(static_cast<float>(value))}; }
  static constexpr Figure Missing() { return {0x7FC00000}; }
  constexpr bool known() const { return bits < 0x7F800000; }
  constexpr float value() const { return std::bit_cast<float>(known() ? bits : Missing().bits); }
  bool operator==(const Figure&) const = default;

  uint32_t bits;
};

// The lowest and the mean of the samples in one span.
struct Point {
  Figure low;
  Figure mean;

  constexpr bool known() const { return low.known() && mean.known(); }
  bool operator==(const Point&) const = default;
};
inline constexpr Point kNoPoint = {Figure::Missing(), Figure::Missing()};

// One quantity over the run. A subject has two, written in turn; the higher `version` counts.
struct Series {
  static constexpr char kTable[] = "series";

  // Point `index` of a run divided at another level.
  constexpr Point At(uint32_t other_level, uint32_t index) const {
    const uint64_t own = std::min<uint32_t>(size, kMostPoints);
    const int shift = static_cast<int>(other_level) - static_cast<int>(std::min<uint32_t>(level, kMostLevel));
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
    return weight == 0 ? kNoPoint : Point{Figure::Of(low), Figure::Of(sum / weight)};
  }

  uint32_t seal;
  uint32_t version;
  Subject subject;
  uint16_t level;
  uint16_t size;
  Figure rest;  // What holds after the last point, so that a series which stays still is not written again.
  Point points[kMostPoints];
};

// The history of a site that has held one constant amount. A Series of the site takes its place.
struct Step {
  static constexpr char kTable[] = "steps";

  // `amount` is `count` or `bytes`.
  Point At(Figure amount, uint64_t span_us, uint32_t index) const {
    if (counters.dropped.Get() != 0 || !amount.known()) return kNoPoint;
    const uint64_t until_us = counters.until_us.Get();
    const uint64_t from = std::max(since_us, index * span_us);
    const uint64_t to = std::min(until_us != 0 ? until_us : UINT64_MAX, (index + 1) * span_us);
    const double share = to > from ? static_cast<double>(to - from) / static_cast<double>(span_us) : 0;
    return {share == 1 ? amount : Figure::Of(0), Figure::Of(amount.value() * share)};
  }

  uint32_t seal;
  SiteId site;
  uint64_t since_us;
  Figure count;
  Figure bytes;
  struct Counters {
    Counter until_us;  // 0 while it is held.
    Counter dropped;   // 1 if it went on to change, and there was no room to say how.
  } counters;
};

// A quantity at the latest sample.
struct Reading {
  static constexpr char kTable[] = "readings";
  uint32_t seal;
  uint32_t unused;
  Subject subject;
  struct Counters {
    Counter value_and_one;  // 0 if there is no figure.
  } counters;
};

// The other processes that hold most of a device. A device has two, written in turn.
struct Neighbours {
  static constexpr char kTable[] = "neighbours";
  struct Entry {
    uint64_t pid;
    uint64_t first_us;
    uint64_t first_bytes;
    uint64_t bytes;  // 0 in an unused entry.
    char name[16];
  };
  static constexpr int kEntries = 16;
  uint32_t seal;
  uint32_t version;
  int64_t device;
  Entry entries[kEntries];
};

// The most device memory that was tracked at once, and who held it. There are two, written in turn.
struct Peak {
  static constexpr char kTable[] = "peaks";
  static constexpr int kEntries = 16;
  uint32_t seal;
  uint32_t version;
  uint64_t time_us;
  uint64_t bytes;
  Holders::Entry holders[kEntries];
};

}  // namespace cudaledger::format
