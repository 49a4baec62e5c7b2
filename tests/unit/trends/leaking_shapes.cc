// Programs that leak at kLeak.
#include <numbers>

#include "tests/unit/trends/shapes.h"

namespace cudaledger::trends {
namespace {

void Steady(Draft& p) { p.Keep(kLeak, 0, 1, p.Magnitude(20, 3000)); }

void RareSteps(Draft& p) {
  const int size = p.Count(1, 100);
  p.Arrive(0, 1, p.Between(8, 20), [&](double time) { p.Load(kLeak, time, size); });
}

void Late(Draft& p) {
  p.Load(kLeak, p.ready, p.Count(1, 1000));
  p.Keep(kLeak, p.Between(0.2, 1 - 2.5 / p.seconds), 1, p.Magnitude(30, 2000));
}

void NewAfterWeeks(Draft& p) {
  p.seconds = p.Between(10, 35) * kDay;
  p.Arrive(0, 1, 500, [&](double time) { p.Buffer(kLeak, time, time + p.Exponential(0.04)); });
  p.Keep(kLeak, 1 - p.Magnitude(60, 3 * kHour) / p.seconds, 1, p.Magnitude(20, 1000));
}

void FillsTheDevice(Draft& p) {
  p.seconds = p.Magnitude(10, 30 * kDay);
  const int buffers = p.Count(30, 400);
  const double failure = p.seconds - p.Magnitude(0.01, 0.3), start = failure - 0.01 * buffers;
  const double life = p.Magnitude(0.005, 2);
  p.Arrive(0, (start - p.ready) / (p.seconds - p.ready), 500,
           [&](double time) { p.Buffer(kLeak, time, time + life); });
  // An exception may release everything on its way out.
  const bool unwinds = p.Chance(0.3);
  for (int i = 0; i < buffers; ++i)
    p.Buffer(kLeak, start + 0.01 * i, unwinds ? failure + 0.005 : Program::kNever, 200 * kMiB);
  p.FailCreate(p.Chance(0.5) ? kLeak : Place{2}, failure, 200 * kMiB);
  p.ending = unwinds ? Program::kExited : Program::kAborted;
}

void FullSinceThen(Draft& p) {
  const double full = p.Between(0.4, 0.7);
  p.Keep(kLeak, 0, full, p.Magnitude(50, 2000));
  p.FailCreate(kLeak, p.At(full), kMiB);
}

// Requests come from 8:00 to 20:00, and the run starts on a Monday at 8:00.
void Daytime(Draft& p, double seconds, bool weekdays_only) {
  p.seconds = seconds;
  p.Arrive(0, 1, 4000, [&](double time) {
    if (std::fmod(time, kDay) > 12 * kHour || (weekdays_only && std::fmod(time, 7 * kDay) > 5 * kDay)) return;
    p.Buffer(kLeak, time, p.Chance(0.1) ? Program::kNever : time + p.Exponential(0.5));
  });
}

void ReadAtNight(Draft& p) { Daytime(p, p.Count(1, 20) * kDay + p.Between(13, 23.9) * kHour, false); }

void ReadAfterAWeekend(Draft& p) {
  Daytime(p, (p.Count(1, 4) * 7 - p.Between(0, 0.5)) * kDay, true);
  p.still_leaking = false;
}

void Bursts(Draft& p, bool loads_at_start) {
  p.seconds = std::max(p.seconds, 12.0);
  const int count = p.Count(1, 200);
  if (loads_at_start) p.Load(kLeak, p.ready, count, Program::kNever, 4096 * kMiB / count);
  for (const double share : {0.25, 0.53, 0.82}) {
    const int now = loads_at_start ? count : 1 + static_cast<int>(count * p.Between(0.5, 1.5));
    p.Load(kLeak, p.At(share + p.Between(-0.08, 0.08)), now, Program::kNever, 4096 * kMiB / count);
  }
}

void OneInFiveHundred(Draft& p) {
  // The working set swings between about 100 and 500.
  constexpr int kRequests = 15'000;
  const double life = 300 * (p.seconds - p.ready) / kRequests;
  const double turns = 2 * std::numbers::pi * p.Between(1.5, 6) / p.seconds, phase = p.Between(0, 7);
  p.Arrive(0, 1, kRequests, [&](double time) {
    const double usual = life * (1 + 0.66 * std::sin(turns * time + phase));
    p.Buffer(kLeak, time, p.Chance(1.0 / 500) ? Program::kNever : time + usual * p.Between(0.5, 1.5));
  });
}

void FiveOfEachBatch(Draft& p) {
  const int batches = p.Count(8, 60);
  for (int batch = 0; batch < batches; ++batch) {
    for (int i = 0; i < 200; ++i)
      p.Buffer(kLeak, p.At((batch + i / 200.0) / batches),
               i % 40 == 7 ? Program::kNever : p.At((batch + 1.0) / batches));
  }
}

void Replace(Draft& p, const std::vector<std::pair<double, double>>& sizes) {
  const double overlap = p.Between(-0.002, 0.002) * p.seconds;
  for (size_t i = 0; i < sizes.size(); ++i)
    p.Buffer(kLeak, p.At(sizes[i].first),
             i + 1 < sizes.size() ? p.At(sizes[i + 1].first) + overlap : Program::kNever, sizes[i].second);
}

void EverLarger(Draft& p) {
  std::vector<std::pair<double, double>> sizes;
  const int times = p.Count(8, 300);
  const double first = p.Magnitude(1e3, 1e6), gain = first * p.Magnitude(3, 1000);
  sizes.reserve(times);
  for (int i = 0; i < times; ++i) sizes.emplace_back(1.0 * i / times, first + gain * i / times);
  Replace(p, sizes);
}

// As a vector's capacity follows its size.
void Doubling(Draft& p) {
  std::vector<std::pair<double, double>> sizes;
  const double factor = p.Chance(0.7) ? 2 : 1.5;
  for (double share = p.Magnitude(1e-4, 1e-3); share < 1; share *= factor)
    sizes.emplace_back(share, 1e9 * share);
  Replace(p, sizes);
}

// The producer is a little faster than the consumer.
void Backlog(Draft& p) {
  const double delay = p.Between(0.1, 0.5);
  p.Arrive(0, 1, p.Magnitude(500, 3000),
           [&](double time) { p.Buffer(kLeak, time, time + delay * (time - p.ready)); });
}

void AfterAHugeStartUp(Draft& p) {
  const double loaded = p.Magnitude(0.02, 1) * std::min(0.4, 600 / p.seconds), count = p.Magnitude(20, 100);
  p.Keep(kLeak, 0, loaded, count * p.Magnitude(10, 100));
  p.Keep(kLeak, loaded, 1, count);
}

void Stalls(Draft& p) {
  const double length = p.Between(0.1, 0.35), at = p.Between(0.1, 0.85 - length),
               count = p.Magnitude(50, 2000);
  p.Keep(kLeak, 0, at, count * at);
  p.Keep(kLeak, at + length, 1, count * (1 - at - length));
}

void Stopped(Draft& p) {
  const double from = p.Between(0.1, 0.4);
  p.Keep(kLeak, from, from + p.Between(0.25, 0.3), p.Magnitude(20, 2000));
  p.still_leaking = false;
}

void ManyStacks(Draft& p) {
  int caller = 0;
  p.Arrive(0, 1, p.Magnitude(50, 1000), [&](double time) { p.Buffer({kLeak.line, ++caller}, time); });
}

void BesideOneOldRelease(Draft& p) {
  p.Buffer(kLeak, p.ready, p.At(p.Between(0.3, 0.9)));
  Steady(p);
}

void InALibrarysCache(Draft& p) {
  p.Arrive(0, 1, p.Magnitude(10, 300), [&](double time) {
    p.Buffer({kLeak.line, 0, true}, time, Program::kNever, 20 * kMiB);
  });
}

template <void (*kLeaks)(Draft&)>
void TidiedAtExit(Draft& p) {
  kLeaks(p);
  const double length = p.seconds * p.Magnitude(0.001, 0.08);
  p.CleanUp(p.seconds, length);
  p.seconds += length + p.seconds * p.Magnitude(0.001, 0.08);
  p.ending = Program::kExited;
}

void Reloads(Draft& p) { Bursts(p, true); }
void Storms(Draft& p) { Bursts(p, false); }

constexpr Shape kLeaking[] = {
    {"steady", Steady},
    {"rare steps", RareSteps},
    {"begins late", Late},
    {"begins after weeks", NewAfterWeeks},
    {"fills the device in seconds", FillsTheDevice},
    {"has filled the device", FullSinceThen},
    {"daytime, read at night", ReadAtNight},
    {"weekdays, read after a weekend", ReadAfterAWeekend},
    {"three reloads", Reloads},
    {"three error storms", Storms},
    {"one request in 500", OneInFiveHundred},
    {"five of each batch of 200", FiveOfEachBatch},
    {"ever larger buffer", EverLarger},
    {"doubling buffer", Doubling},
    {"backlog", Backlog},
    {"after a huge start-up", AfterAHugeStartUp},
    {"stalls", Stalls},
    {"stopped", Stopped},
    {"through many stacks", ManyStacks},
    {"beside one old release", BesideOneOldRelease},
    {"in a library's cache", InALibrarysCache},
    {"steady, tidied at exit", TidiedAtExit<Steady>},
    {"three reloads, tidied at exit", TidiedAtExit<Reloads>},
    {"one in 500, tidied at exit", TidiedAtExit<OneInFiveHundred>},
    {"many stacks, tidied at exit", TidiedAtExit<ManyStacks>},
};

}  // namespace

std::span<const Shape> LeakingShapes() { return kLeaking; }

}  // namespace cudaledger::trends
