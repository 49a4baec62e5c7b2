// Random histories of known shapes, for the test of the growth verdict.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <span>

namespace cudaledger::analyzer::testing {

// Has its own distributions, since the standard's are slow and differ between libraries.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  double Between(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }
  // As likely in one decade as in another.
  double Magnitude(double low, double high) { return low * std::pow(high / low, Between(0, 1)); }
  bool Chance(double probability) { return Between(0, 1) < probability; }
  double Normal() { return 2 * (Between(0, 1) + Between(0, 1) + Between(0, 1)) - 3; }
  double Poisson(double mean) {
    if (mean > 20) return std::round(mean + std::sqrt(mean) * Normal());
    double count = 0;
    for (double left = Between(0, 1) * std::exp(mean); left > 1; left *= Between(0, 1)) ++count;
    return count;
  }

 private:
  std::mt19937_64 engine_;
};

// The part of a run that a shape fills: from the end of the driver's start-up to the end of the work.
struct Stage {
  Dice& dice;
  double seconds;
};

// How much is held when a share of the stage has passed. It is asked at rising shares from 0 to 1.
using Level = std::function<double(double component)>;

struct Shape {
  const char* name;
  Level (*make)(const Stage&);
  bool tidies_up = false;
};

std::span<const Shape> GrowingShapes();
std::span<const Shape> HealthyShapes();

}  // namespace cudaledger::analyzer::testing
