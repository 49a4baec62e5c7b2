// Whether something grows, how fast, and when that will exhaust a resource.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace cudaledger::analyzer {

struct Trend {
  enum Verdict : uint8_t { kTooShort, kFlat, kRose, kGrowing };
  static constexpr const char* kNames[] = {"", "flat", "rose", "growing"};

  Verdict verdict = kTooShort;
  // If growing: the recent rate, and the buckets [first, end) over which it rose.
  double per_second = 0;
  size_t first = 0;
  size_t end = 0;
};

// Handles that were made at one time and stayed, or a step of a level that was never given back.
struct Gain {
  double seconds = 0;  // Since the ledger was opened.
  double count = 0;
  double bytes = 0;
};

// The creation times of what a site holds, and the lifetimes of what it has released.
struct Ages {
  std::vector<Gain> live;
  bool has_released = false;
  double longest_life = 0;  // In seconds, like the next two.
  double doubled_at = 0;    // When `longest_life` last became twice as long.
  // What it has released since its last create, which may have been the final clean-up.
  double last_releases_at = 0;
  double last_releases_life = 0;
  std::vector<Gain> last_releases;
};

// Why a site is said to be growing or to have risen, in terms that a user can check.
struct Evidence {
  enum Source : uint8_t {
    kAges,   // Of its handles.
    kLevel,  // The history of how much it held.
    kSize,   // The history of the size of each handle, with what that owns.
  };
  static constexpr const char* kNames[] = {"ages", "level", "size"};

  auto Size() const { return std::pair(bytes, count); }
  // With the lead-in.
  Gain Whole() const {
    const Gain earlier = lead_in.value_or(Gain{first_seconds});
    return {earlier.seconds, earlier.count + count, earlier.bytes + bytes};
  }

  Source source = kAges;
  double first_seconds = 0;
  double last_seconds = 0;
  uint64_t moments = 0;   // With those of `lead_in`.
  bool exact = true;      // Otherwise there may have been more moments.
  bool repeated = false;  // There were enough for a leak.
  double count = 0;
  double bytes = 0;  // With what is owned.
  // For kAges, or if `too_young`: of what was released before any final clean-up; nothing if none was.
  std::optional<double> longest_life = {};
  bool too_young = false;  // What was gained is not overdue yet, because `longest_life` is so long.
  bool quiet = false;      // Since the last moment. What rose may instead still be gaining a little.
  // The gains that led up to `first_seconds` at the same pace, and when they began. They were not judged.
  std::optional<Gain> lead_in = {};
  bool cleaned_up = false;  // A final clean-up released what had stayed.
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
  bool rose() const { return verdict == Trend::kRose; }

  Trend::Verdict verdict = Trend::kTooShort;
  Basis basis = kSite;
  Evidence evidence = {};  // If it is growing or rose.
  // The rest is set if it is growing.
  bool exhausted_memory = false;  // A create failed because of it.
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
