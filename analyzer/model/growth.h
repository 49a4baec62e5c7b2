// Whether something grows, how fast, and when that will exhaust a resource.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cudaledger::analyzer {

struct Trend {
  enum Verdict : uint8_t { kTooShort, kNotGrowing, kGrowing };

  Verdict verdict = kTooShort;
  // If growing: the recent rate, and the buckets [first, end) over which it rose.
  double per_second = 0;
  size_t first = 0;
  size_t end = 0;
};

// What handles take, each or per second.
struct Cost {
  Cost& operator+=(const Cost& more) {
    device += more.device;
    host += more.host;
    descriptors += more.descriptors;
    return *this;
  }

  double device = 0;  // Bytes.
  double host = 0;
  double descriptors = 0;
};

// Something that fills up, and when it will at the present rate.
struct Forecast {
  enum Limit : uint8_t { kDevice, kHost, kCgroup, kDescriptors };
  static constexpr const char* kNames[] = {"device", "host", "cgroup", "descriptors"};

  Limit limit = kDevice;
  int device = -1;
  double seconds = 0;
};

struct Growth {
  // What was seen to grow: the site by itself, or a sum that it is part of.
  enum Basis : uint8_t { kSite, kLine, kLibrary };
  static constexpr const char* kBasisNames[] = {"site", "line", "keeper"};

  bool growing() const { return verdict == Trend::kGrowing; }

  Trend::Verdict verdict = Trend::kTooShort;
  // The rest is set if it is growing.
  Basis basis = kSite;
  double count_per_second = 0;
  double bytes_per_second = 0;  // With what it owns.
  double owned_per_second = 0;  // Handles.
  size_t first = 0;             // It rose over the buckets [first, end).
  size_t end = 0;
  double owned_host_per_second = 0;
  // About what it held at the end of the rise, which a clean-up may have released since.
  uint64_t count_reached = 0;
  uint64_t bytes_reached = 0;
  bool untouched = false;  // Of the host heap: resident memory did not rise with it.
  Cost side_effects = {};  // Per second: what rises in step with it, beyond its own bytes.
};

// Compares what two runs reached, which depends on the moments of their samples. A buffer that doubles
// just before the end takes three times as much while it is copied.
inline bool GrewClearlyMore(uint64_t reached, uint64_t other) { return reached > 3 * other + 1; }

}  // namespace cudaledger::analyzer
