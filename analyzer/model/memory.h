// Where a process's memory went, and why it grows if it does.
#pragma once

#include "analyzer/model/growth.h"
#include "analyzer/model/stack.h"
#include "analyzer/model/time_series.h"

namespace cudaledger::analyzer {

// One term of a breakdown.
struct Component {
  // In the order in which they are taken from the measured value.
  enum Type : uint8_t {
    kEarlier,
    kBeforeAttaching,
    kTracked,
    kContexts,
    kPools,
    kKernelStacks,
    kRounding,
    kHandles,
    kManaged,
    kHeap,
    kAllocator,
    kSideEffects,
    kUnexplained
  };
  static constexpr const char* kNames[] = {
      "before_cuda", "before_attaching",   "tracked", "contexts", "pools",     "kernel_stacks",
      "rounding",    "streams_and_events", "managed", "heap",     "allocator", "side_effects",
      "unexplained"};

  Type type = kTracked;
  bool estimated = false;
  TimeSeries series;
  double bytes = 0;   // At the breakdown's moment. Never negative.
  double growth = 0;  // Since the breakdown's start. It may have fallen.
  // Its part of the breakdown's growth. The parts are never negative, and add up to that growth.
  double part_of_growth = 0;
};

// A step up in what is unexplained.
struct StepUp {
  uint64_t time_us = 0;
  double bytes = 0;
};

// The memory of one device, or of the host.
struct MemoryBreakdown {
  const Component* Find(Component::Type type) const;

  int device = -1;  // -1 for the host.
  // The buckets compared: where the growth began, or the middle of the run, and the last before any clean-up.
  size_t first = 0;
  size_t last = 0;
  uint64_t first_us = 0;
  uint64_t last_us = 0;

  // Without a value for the process, nothing is unexplained, since nothing is known.
  bool measured = false;
  TimeSeries total;  // The measured value, or else the sum of the components.
  double bytes = 0;
  double growth = 0;
  Trend trend;
  std::vector<Component> components;
  Trend pools;                   // Of that component, if the total grows.
  Trend unexplained;             // The same, with the side effects.
  std::vector<StepUp> steps_up;  // Empty if it rose evenly.
  std::optional<Forecast> forecast;
};

// Another process that uses the device.
struct OtherProcess {
  uint32_t pid = 0;
  std::string name;          // Empty if it cannot be seen from the traced process.
  uint64_t first_bytes = 0;  // When first seen.
  uint64_t first_us = 0;
  uint64_t bytes = 0;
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
  double free_bytes = 0;                           // Of the device, for a cause outside the process.
  bool managed_by_os = false;                      // The device's memory.
  std::vector<OtherProcess> other_processes = {};  // Those that gained most come first.
};

// Growth that no handle's size accounts for, and that keeps step with growing sites.
struct SideEffect {
  Cause::Type type = Cause::kDriver;  // The cause that it would otherwise be taken for.
  int device = -1;
  double per_second = 0;
  bool charged = false;  // Only one line can be behind it, and it is part of that line's growth.
};

// A rise after the start-up that was not given back, and is no steady growth.
struct PastRise {
  int device = -1;
  double bytes = 0;
  bool untracked = false;
  uint64_t first_us = 0;
  uint64_t last_us = 0;
  std::optional<Component::Type> component = {};  // That which gained most of it.
  std::optional<AttributedStack> stack = {};      // The call that did, if it is tracked.
  // It looks like a leak, and has been quiet for less time than it rose, so it may well go on.
  bool unsettled = false;
  std::optional<size_t> pool = {};  // The number of the cache that gained most of it, without a leak inside.
};

struct Diagnosis {
  // Whether the process itself takes more and more.
  bool IsGrowth() const { return causes.front().type <= Cause::kDescriptors; }
  // Whether memory rises in a way that may yet be a leak of this process.
  bool IsInDoubt() const {
    const Cause& cause = causes.front();
    return cause.type == Cause::kScattered || (cause.type == Cause::kUnknown && cause.rose_outside) ||
           (past_rise && past_rise->unsettled);
  }

  std::vector<Cause> causes = {Cause()};  // The main one first. Only kinds of growth come together.
  std::optional<PastRise> past_rise;
  // Steady growth outside the process, on a device that still has room.
  std::optional<Cause> drift;
  std::string driver_version;
  std::string system;
  std::string why_no_history;  // Empty if there is one, however short.
};

}  // namespace cudaledger::analyzer
