// Where a process's memory went, and why it grows if it does.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/history/history.h"
#include "analyzer/history/trend.h"

namespace cudaledger {

// Something that fills up, and when it will at the present rate.
struct Forecast {
  enum Limit : uint8_t { kDevice, kHost, kCgroup, kDescriptors };
  static constexpr const char* kNames[] = {"device", "host", "cgroup", "descriptors"};

  Limit limit = kDevice;
  int device = -1;
  double seconds = 0;
};

// One term of an account.
struct Share {
  // In the order in which they are taken from the measured figure.
  enum Type : uint8_t {
    kEarlier,
    kTracked,
    kContexts,
    kPools,
    kRounding,
    kHandles,
    kManaged,
    kHeap,
    kAllocator,
    kUnexplained
  };
  static constexpr const char* kNames[] = {
      "before_cuda",        "tracked", "contexts", "pools",     "rounding",
      "streams_and_events", "managed", "heap",     "allocator", "unexplained"};

  Type type = kTracked;
  bool estimated = false;
  Curve curve;
  double bytes = 0;   // At the account's moment. What is unexplained may be negative.
  double growth = 0;  // Since the account's start.
};

// A step up in what is unexplained.
struct Moment {
  uint64_t time_us = 0;
  double bytes = 0;
};

// The memory of one device, or of the host.
struct Account {
  const Share* Find(Share::Type type) const;

  int device = -1;  // -1 for the host.
  // The spans compared: where the growth began, or the middle of the run, and the last before any clean-up.
  size_t first = 0;
  size_t last = 0;
  uint64_t first_us = 0;
  uint64_t last_us = 0;

  // Without a figure for the process, nothing is unexplained, since nothing is known.
  bool measured = false;
  Curve total;  // The measured figure, or else the sum of the shares.
  double bytes = 0;
  double growth = 0;
  Trend trend;
  std::vector<Share> shares;
  Trend unexplained;
  std::vector<Moment> moments;  // Empty if it rose evenly.
  std::optional<Forecast> forecast;
};

struct Cause {
  enum Type : uint8_t {
    kSites,
    kHost,
    kDriver,
    kPools,
    kAllocator,
    kDescriptors,
    kScattered,
    kOtherProcess,
    kSystem,
    kUnknown,
    kOneTime,
    kFlat,
    kTooShort,
  };
  static constexpr const char* kNames[] = {"sites",       "host",      "driver",        "pools",  "allocator",
                                           "descriptors", "scattered", "other_process", "system", "unknown",
                                           "one_time",    "flat",      "too_short"};

  Type type = kTooShort;
  int device = -1;
  double per_second = 0;  // Bytes, or descriptors.
  double bytes = 0;       // For a cause outside the process, the rise; for a one-time cost, its size.
  double host_bytes = 0;  // Of a one-time cost.
  std::optional<Forecast> forecast = {};
  bool rose_outside = false;
  std::vector<Neighbour> neighbours = {};  // Those that gained most come first.
};

// A large rise after the start-up that has ended.
struct PastRise {
  int device = -1;
  double bytes = 0;
  bool untracked = false;
  uint64_t first_us = 0;
  uint64_t last_us = 0;
};

struct Conclusion {
  // Whether the process itself takes more and more.
  bool IsGrowth() const { return causes.front().type <= Cause::kDescriptors; }
  // Whether memory rises in a way that may yet be a leak of this process.
  bool IsInDoubt() const {
    const Cause& cause = causes.front();
    return cause.type == Cause::kScattered || (cause.type == Cause::kUnknown && cause.rose_outside);
  }

  std::vector<Cause> causes = {Cause()};  // The main one first. Only kinds of growth come together.
  std::optional<PastRise> past_rise;
  std::string driver_version;
  std::string system;
  std::string why_no_history;  // Empty if there is one, however short.
};

}  // namespace cudaledger
