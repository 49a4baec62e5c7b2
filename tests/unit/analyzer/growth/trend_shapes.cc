// Draws the parameters of each shape, and plays it.
#include "tests/unit/analyzer/growth/trend_shapes.h"

#include <algorithm>
#include <numbers>
#include <vector>

namespace cudaledger::analyzer::testing {
namespace {

constexpr double kDay = 86400;
constexpr double kTurn = 2 * std::numbers::pi;

Level Sum(Level a, Level b) {
  return [a = std::move(a), b = std::move(b)](double component) { return a(component) + b(component); };
}

Level Ramp(double from, double to, double total) {
  return [=](double component) {
    return std::floor(total * std::clamp((component - from) / (to - from), 0.0, 1.0));
  };
}

// Things that come at random moments; `expected` gives their mean number so far.
Level Arrivals(Dice& dice, Level expected) {
  return [&dice, expected = std::move(expected), before = 0.0, count = 0.0](double component) mutable {
    const double now = expected(component);
    if (now > before) count += dice.Poisson(now - before);
    before = now;
    return count;
  };
}

Level RandomRamp(Dice& dice, double from, double to, double total) {
  return Arrivals(
      dice, [=](double component) { return total * std::clamp((component - from) / (to - from), 0.0, 1.0); });
}

Level AnyRamp(Dice& dice, double from, double to, double total) {
  return dice.Chance(0.5) ? Ramp(from, to, total) : RandomRamp(dice, from, to, total);
}

Level InFlight(Dice& dice, double most) {
  return [&dice, most](double) { return std::floor(dice.Between(0, most + 1)); };
}

// Half of all sites also hold the frames that are being worked on.
Level Noisy(Dice& dice, Level level, double most) {
  return dice.Chance(0.5) ? std::move(level) : Sum(std::move(level), InFlight(dice, dice.Between(0, most)));
}

// Periods and heights vary by up to `spread` either way.
Level Teeth(Dice& dice, double period, double height, double spread) {
  return [=, &dice, start = 0.0, length = period](double component) mutable {
    while (component >= start + length) {
      start += length;
      length = period * dice.Between(1 - spread, 1 + spread);
    }
    return std::floor(height * (component - start) / period);
  };
}

// Wanders about 0 with a deviation of 1, and forgets where it was within `memory`.
Level Wander(Dice& dice, double memory) {
  return [&dice, memory, before = 0.0, value = 0.0](double component) mutable {
    const double kept = std::exp((before - component) / memory);
    before = component;
    return value = kept * value + std::sqrt(1 - kept * kept) * dice.Normal();
  };
}

// Up to `most` of the stage, but no more than ten minutes.
double StartUp(const Stage& s, double most) {
  return s.dice.Magnitude(0.02, 1) * std::min(most, 600 / s.seconds);
}

Level SteadyLeak(const Stage& s) {
  const double total = s.dice.Magnitude(20, 1e6);
  return Noisy(s.dice, Ramp(0, 1, total), total / 20);
}

Level OneFrameInAThousand(const Stage& s) {
  const double total = std::max(s.seconds * s.dice.Magnitude(30, 10000) / 1000, s.dice.Between(15, 30));
  return Noisy(s.dice, AnyRamp(s.dice, 0, 1, total), 3);
}

Level LateLeak(const Stage& s) {
  const double from = s.dice.Between(0.2, std::min(0.75, 1 - 2.4 / s.seconds));
  const double total = s.dice.Magnitude(30, 1e5);
  return Noisy(s.dice,
               Sum(Ramp(0, StartUp(s, 0.1), s.dice.Magnitude(1, 1000)), AnyRamp(s.dice, from, 1, total)),
               total / 30);
}

Level RareSteps(const Stage& s) {
  const double size = std::floor(s.dice.Magnitude(1, 1000));
  const double steps = s.dice.Between(6, 20);
  const double phase = s.dice.Between(0, 1);
  const Level count = s.dice.Chance(0.7)
                          ? Level([=](double component) { return std::floor(component * steps + phase); })
                          : RandomRamp(s.dice, 0, 1, steps + 8);
  return [=](double component) { return size * count(component); };
}

Level EverLargerBuffer(const Stage& s) {
  const double first = s.dice.Magnitude(1e3, 1e6);
  const double times = s.dice.Magnitude(8, 2000);
  const double step = first * s.dice.Magnitude(10, 1000) / times;
  const double absent = s.dice.Chance(0.5) ? 0 : s.dice.Magnitude(0.002, 0.1);
  return [=, &dice = s.dice](double component) {
    return dice.Chance(absent) ? 0 : first + step * std::floor(component * times);
  };
}

// As a vector's capacity follows its size, or by one factor at equal intervals.
Level DoublingBuffer(const Stage& s) {
  const double factor = s.dice.Chance(0.7) ? 2 : 1.5;
  const double items = s.dice.Magnitude(100, 1e6);
  const double times = s.dice.Between(6, 16);
  const bool follows_size = s.dice.Chance(0.6);
  return [=](double component) {
    const double power =
        follows_size ? std::log(1 + items * component) / std::log(factor) : component * times;
    return 256 * std::pow(factor, std::ceil(power));
  };
}

Level LeakUnderSawtooth(const Stage& s) {
  const double height = s.dice.Magnitude(10, 1e4);
  const Level teeth = Teeth(s.dice, s.dice.Magnitude(0.003, 0.15), height, s.dice.Between(0.02, 0.2));
  return Sum(teeth, Ramp(0, 1, height * s.dice.Magnitude(2, 50)));
}

Level LeakUnderNoise(const Stage& s) {
  const double noise = s.dice.Magnitude(3, 1e4);
  return Sum(InFlight(s.dice, noise), AnyRamp(s.dice, 0, 1, noise * s.dice.Magnitude(5, 50) + 20));
}

Level LeakAfterHugeStartUp(const Stage& s) {
  const double total = s.dice.Magnitude(20, 1e3);
  const double ready = StartUp(s, std::min(0.4, 1 - 2.5 / s.seconds));
  const Level leak =
      Sum(AnyRamp(s.dice, 0, ready, total * s.dice.Magnitude(10, 1000)), Ramp(ready, 1, total));
  return Noisy(s.dice, leak, total / 30);
}

// A run of less than two days is taken to replay some days faster.
Level LeakWithDailyTraffic(const Stage& s) {
  const double turns = kTurn * (s.seconds > 2 * kDay ? s.seconds / kDay : s.dice.Between(2, 10));
  const double phase = s.dice.Between(0, kTurn);
  const double depth = s.dice.Between(0.3, 1);
  const double total = s.dice.Magnitude(100, 1e6);
  return Arrivals(s.dice, [=](double component) {
    return total * (component + depth * (std::sin(turns * component + phase) - std::sin(phase)) / turns);
  });
}

// The program waits for a busy device, and then may catch up.
Level LeakThatStalls(const Stage& s) {
  const double length = s.dice.Between(0.1, 0.35);
  const double at = s.dice.Between(0.1, 0.85 - length);
  const bool catches_up = s.dice.Chance(0.5);
  const double total = s.dice.Magnitude(50, 1e4);
  const Level leak = [=](double component) {
    const bool caught_up = catches_up && component > at + length;
    return std::floor(total * (component - (caught_up ? 0 : std::clamp(component - at, 0.0, length))));
  };
  return Noisy(s.dice, leak, 3);
}

Level StartUpAllocations(const Stage& s) {
  return Noisy(s.dice, AnyRamp(s.dice, 0, StartUp(s, 0.5), s.dice.Magnitude(1, 1e5)), 20);
}

Level Bursts(Dice& dice, int count, double until, double longest) {
  Level level = [](double) { return 0.0; };
  for (int burst = 0; burst < count; ++burst) {
    const double at = dice.Between(0, until);
    level = Sum(level, Ramp(at, at + longest * dice.Magnitude(0.01, 1), dice.Magnitude(1, 300)));
  }
  return level;
}

// A framework loads its parts in uneven bursts, for up to ten seconds: in a short run, to the very end.
Level RaggedStartUp(const Stage& s) {
  const double until = std::min(1.0, s.dice.Between(2, 10) / s.seconds);
  return Bursts(s.dice, static_cast<int>(s.dice.Between(3, 9)), until, 0.2 / s.seconds);
}

Level LazyInitialisations(const Stage& s) {
  const Level lazy = Bursts(s.dice, s.dice.Chance(0.5) ? 2 : 3, 1, std::min(0.02, 1 / s.seconds));
  return Sum(Ramp(0, StartUp(s, 0.1), s.dice.Magnitude(1, 300)), lazy);
}

Level LateBurst(const Stage& s) {
  const double at = s.dice.Between(0.5, 1);
  const Level burst = AnyRamp(s.dice, at, at + s.dice.Magnitude(0.001, 0.1), s.dice.Magnitude(3, 1e4));
  return Noisy(s.dice, Sum(Ramp(0, StartUp(s, 0.3), s.dice.Magnitude(1, 1e4)), burst), 10);
}

Level CacheThatFills(const Stage& s) {
  const double entries = s.dice.Magnitude(4, 1e5);
  return Noisy(s.dice, AnyRamp(s.dice, 0, s.dice.Between(0.05, entries < 100 ? 0.6 : 0.75), entries), 10);
}

// Random keys miss ever more rarely, until all are there.
Level CacheThatSaturates(const Stage& s) {
  const double entries = s.dice.Magnitude(10, 1e5);
  const double full = s.dice.Between(0.1, 0.75);
  const double speed = (std::log(entries) + 1) / full;
  return Arrivals(
      s.dice, [=](double component) { return -entries * std::expm1(-speed * std::min(component, full)); });
}

// The same when the run ends with a few keys still unseen.
Level CacheThatIsNearlyFull(const Stage& s) {
  const double entries = s.dice.Magnitude(2000, 1e5);
  const double speed = -std::log(s.dice.Between(0.005, 0.03));
  return Arrivals(s.dice, [=](double component) { return -entries * std::expm1(-speed * component); });
}

// The bytes of a full cache whose entries differ in size, and are replaced in order or at random.
Level Replacement(const Stage& s, bool in_order) {
  std::vector<double> sizes(static_cast<size_t>(s.dice.Magnitude(4, 64)));
  const double total = static_cast<double>(sizes.size()) * s.dice.Magnitude(3, 30);
  return [=, &dice = s.dice, made = size_t{0}, bytes = 0.0](double component) mutable {
    for (; static_cast<double>(made) < component * total; ++made) {
      const size_t victim =
          in_order || made < sizes.size() ? made : static_cast<size_t>(dice.Between(0, 1e9));
      double& size = sizes[victim % sizes.size()];
      bytes -= size;
      bytes += size = std::floor(dice.Between(1e3, 1e5));
    }
    return bytes;
  };
}

Level Sawtooth(const Stage& s) {
  const double spread = s.dice.Between(0.02, 0.4);
  return Noisy(s.dice, Teeth(s.dice, s.dice.Magnitude(0.003, 0.7), s.dice.Magnitude(5, 1e5), spread), 5);
}

Level BoundedQueue(const Stage& s) {
  const double capacity = s.dice.Magnitude(4, 1e4);
  const double usual = s.dice.Between(0, 1);
  const Level wander = Wander(s.dice, s.dice.Magnitude(0.001, 0.1));
  return [=](double component) {
    return std::round(capacity * std::clamp(usual + wander(component) / 3, 0.0, 1.0));
  };
}

Level SwingingLoad(const Stage& s) {
  const double turns = kTurn * s.dice.Magnitude(1.5, 30);
  const double phase = s.dice.Between(0, kTurn);
  const double size = s.dice.Magnitude(5, 1e5);
  const Level load = [=](double component) {
    return std::round(size * (1.2 + std::sin(turns * component + phase)));
  };
  return Noisy(s.dice, load, size / 2);
}

Level LeakThatStopped(const Stage& s) {
  const double from = s.dice.Between(0, 0.3);
  return Noisy(s.dice, AnyRamp(s.dice, from, s.dice.Between(from + 0.1, 0.6), s.dice.Magnitude(10, 1e5)), 10);
}

constexpr Shape kGrowing[] = {
    {"steady leak", SteadyLeak},
    {"one frame in a thousand", OneFrameInAThousand},
    {"late leak", LateLeak},
    {"rare steps", RareSteps},
    {"ever larger buffer", EverLargerBuffer},
    {"doubling buffer", DoublingBuffer},
    {"tidied at exit", SteadyLeak, /*tidies_up=*/true},
    {"leak under a sawtooth", LeakUnderSawtooth},
    {"leak under noise", LeakUnderNoise},
    {"leak after a huge start-up", LeakAfterHugeStartUp},
    {"leak with daily traffic", LeakWithDailyTraffic},
    {"leak that stalls", LeakThatStalls},
};

constexpr Shape kHealthy[] = {
    {"start-up", StartUpAllocations},
    {"ragged start-up", RaggedStartUp},
    {"lazy initialisations", LazyInitialisations},
    {"late burst", LateBurst},
    {"cache that fills", CacheThatFills},
    {"cache tidied at exit", CacheThatFills, /*tidies_up=*/true},
    {"cache that saturates", CacheThatSaturates},
    {"cache that is nearly full", CacheThatIsNearlyFull},
    {"FIFO replacement", [](const Stage& s) { return Replacement(s, /*in_order=*/true); }},
    {"random replacement", [](const Stage& s) { return Replacement(s, /*in_order=*/false); }},
    {"sawtooth", Sawtooth},
    {"bounded queue", BoundedQueue},
    {"swinging load", SwingingLoad},
    {"leak that stopped", LeakThatStopped},
};

}  // namespace

std::span<const Shape> GrowingShapes() { return kGrowing; }
std::span<const Shape> HealthyShapes() { return kHealthy; }

}  // namespace cudaledger::analyzer::testing
