// The shapes of leaking and healthy programs, with random sizes and timing.
#pragma once

#include <functional>
#include <random>
#include <span>

#include "tests/unit/trends/simulated_process.h"

namespace cudaledger::trends {

inline constexpr double kHour = 3600;
inline constexpr double kDay = 24 * kHour;
inline constexpr double kMiB = 1 << 20;
// Every leaking shape leaks here, and nowhere else.
inline constexpr Place kLeak{7};

// One program as it is being written. A shape may change how long it runs, and how it ends.
struct Draft : Program {
  explicit Draft(uint64_t seed) : random(seed) {}

  // The standard distributions differ between libraries, so these are drawn directly.
  double Between(double low, double high) {
    return low + (high - low) * static_cast<double>(random() >> 11) * 0x1p-53;
  }
  double Magnitude(double low, double high) { return std::exp(Between(std::log(low), std::log(high))); }
  double Exponential(double mean) { return -mean * std::log(1 - Between(0, 1)); }
  bool Chance(double probability) { return Between(0, 1) < probability; }
  int Count(double low, double high) { return static_cast<int>(Magnitude(low, high + 1)); }

  // The time at which this share of the work is done.
  double At(double share) const { return ready + share * (seconds - ready); }

  // Calls `visit(time)` for about `count` times between two shares of the work: evenly spaced, or at random.
  void Arrive(double from, double to, double count, const std::function<void(double)>& visit) {
    const bool even = Chance(0.5);
    const double pause = (At(to) - At(from)) / count;
    for (double time = At(from) + Between(0, pause); time < At(to); time += even ? pause : Exponential(pause))
      visit(time);
  }
  void Keep(Place place, double from, double to, double count) {
    Arrive(from, to, count, [&](double time) { Buffer(place, time); });
  }
  // Allocates `count` buffers within a moment, or within up to a minute in a long run.
  void Load(Place place, double time, int count, double released = kNever, double bytes = kMiB) {
    const double length = std::min(seconds / 50, 60.0) * Between(0.1, 1);
    for (int i = 0; i < count; ++i) Buffer(place, time + length * i / count, released, bytes);
  }

  std::mt19937_64 random;
  // Four runs in ten are short; the others take up to five weeks.
  double seconds = Chance(0.4) ? Between(6, 15) : Magnitude(15, 35 * kDay);
  double ready = Magnitude(0.3, 1);  // When the context has opened.
  Ending ending = static_cast<Ending>(random() % 4);
  bool still_leaking = true;  // At the end, if it is a leaking shape.
};

struct Shape {
  const char* name;
  void (*write)(Draft&);
};

std::span<const Shape> LeakingShapes();
std::span<const Shape> HealthyShapes();

}  // namespace cudaledger::trends
