// Programs whose memory rises in some way, and that do not leak.
#include <list>
#include <map>
#include <numbers>
#include <queue>

#include "tests/unit/trends/shapes.h"

namespace cudaledger::trends {
namespace {

constexpr Place kHere{3};

void SlowStartUp(Draft& p) {
  p.Keep(kHere, 0, p.Magnitude(0.02, 1) * std::min(0.5, 600 / p.seconds), p.Magnitude(1, 3000));
}

// A framework loads its parts at different lines for up to ten seconds: in a short run, to the very end.
void RaggedStartUp(Draft& p) {
  const double until = std::min(p.seconds, p.Between(2, 10));
  for (int part = p.Count(3, 9); part > 0; --part)
    p.Load({10 + part, 0, true}, p.Between(p.ready, until), p.Count(1, 30), Program::kNever, 20 * kMiB);
}

void TwoLazyInitializations(Draft& p) {
  p.Load(kHere, p.ready, p.Count(1, 300));
  for (int part = 0; part < 2; ++part) p.Load(kHere, p.At(p.Between(0, 1)), p.Count(1, 300));
}

void LazyPartsThroughAWrapper(Draft& p) {
  for (int part = p.Count(3, 6); part > 0; --part)
    p.Load({kHere.line, part}, p.At(p.Between(0, 1)), p.Count(1, 20));
}

void LateModelLoad(Draft& p) {
  if (p.Chance(0.5)) p.Load(kHere, p.ready, p.Count(50, 500));
  p.Load(kHere, p.At(p.Between(0.4, 0.95)), p.Count(50, 500));
}

void ReloadThatFrees(Draft& p) {
  const int loads = p.Count(2, 10), count = p.Count(1, 300);
  const double overlap = p.Chance(0.5) ? std::min(p.seconds / 40, 90.0) : 0;
  double time = p.ready;
  for (int load = 1; load <= loads; ++load) {
    const double next = p.At((load + p.Between(-0.3, 0.3)) / loads);
    p.Load(kHere, std::exchange(time, next), count, load == loads ? Program::kNever : next + overlap);
  }
}

void CacheThatFills(Draft& p) { p.Keep(kHere, 0, p.Between(0.05, 0.7), p.Magnitude(10, 3000)); }

void CacheTidiedAtExit(Draft& p) {
  CacheThatFills(p);
  p.CleanUp(0.95 * p.seconds, 0.03 * p.seconds);
  p.ending = Program::kExited;
}

// Each key is first asked for at a random time. At the end, at most 3% have not been.
void CacheOfRandomKeys(Draft& p) {
  const double mean = 1 / p.Between(3.5, 30);
  for (int key = p.Count(10, 3000); key > 0; --key) p.Buffer(kHere, p.At(p.Exponential(mean)));
}

void LruWithHotKeys(Draft& p) {
  const auto capacity = static_cast<size_t>(p.Count(16, 300));
  const double keys = static_cast<double>(capacity) * p.Magnitude(3, 100);
  std::list<std::pair<int, double>> recent;  // Each key, and when it was loaded.
  std::map<int, decltype(recent)::iterator> entries;
  p.Arrive(0, 1, static_cast<double>(capacity) * p.Between(20, 60), [&](double time) {
    const int key = p.Count(1, keys);
    if (const auto hit = entries.find(key); hit != entries.end())
      return recent.splice(recent.begin(), recent, hit->second);
    entries[key] = recent.insert(recent.begin(), {key, time});
    if (recent.size() <= capacity) return;
    p.Buffer(kHere, recent.back().second, time);
    entries.erase(recent.back().first);
    recent.pop_back();
  });
  for (const auto& [key, loaded] : recent) p.Buffer(kHere, loaded);
}

void Replacement(Draft& p, bool in_order, Place later) {
  struct Entry {
    Place place;
    double created;
    double bytes;
  };
  std::vector<Entry> entries(static_cast<size_t>(p.Count(8, 200)));
  for (Entry& entry : entries) entry = {kHere, p.ready, p.Between(1e3, 1e5)};
  size_t next = 0;
  const double rounds = later.line == kHere.line ? p.Magnitude(3, 30) : 0.9;
  p.Arrive(0, 1, static_cast<double>(entries.size()) * rounds, [&](double time) {
    Entry& victim = entries[(in_order ? next++ : p.random()) % entries.size()];
    p.Buffer(victim.place, victim.created, time, victim.bytes);
    victim = {later, time, p.Between(1e3, 1e5)};
  });
  for (const Entry& entry : entries) p.Buffer(entry.place, entry.created, Program::kNever, entry.bytes);
}

void Sawtooth(Draft& p) {
  const double period = p.Magnitude(0.01, 0.7), height = p.Magnitude(5, 200);
  for (double start = 0; start < 1;) {
    const double end = start + period * p.Between(0.8, 1.2);
    p.Arrive(start, end, height, [&](double time) { p.Buffer(kHere, time, p.At(end)); });
    start = end;
  }
}

// Requests in flight, whose number follows `load`, a function from the share of the work to between 0 and 1.
void Requests(Draft& p, const std::function<double(double)>& load) {
  constexpr double kOffered = 8000;
  const double life = p.Magnitude(10, 300) * (p.seconds - p.ready) / kOffered;
  const bool fixed = p.Chance(0.5);
  p.Arrive(0, 1, kOffered, [&](double time) {
    if (p.Chance(load(time / p.seconds)))
      p.Buffer(kHere, time, time + (fixed ? life : p.Exponential(life)), p.Magnitude(1e4, 1e7));
  });
}

void RisesAllMorning(Draft& p) {
  Requests(p, [](double share) { return 0.05 + 0.95 * share; });
}

void SwingingLoad(Draft& p) {
  const double turns = 2 * std::numbers::pi * p.Magnitude(1.5, 30), phase = p.Between(0, 7);
  Requests(p, [=](double share) { return 0.55 + 0.45 * std::sin(turns * share + phase); });
}

// It adds a buffer whenever all that it has are in use.
void PoolThatWarmsUp(Draft& p) {
  constexpr double kRequests = 20'000;
  const double life = p.Magnitude(3, 200) * (p.seconds - p.ready) / kRequests;
  std::priority_queue<double, std::vector<double>, std::greater<>> free_at;
  p.Arrive(0, 1, kRequests, [&](double time) {
    if (free_at.empty() || free_at.top() > time) {
      p.Buffer(kHere, time);
    } else {
      free_at.pop();
    }
    free_at.push(time + p.Exponential(life));
  });
}

// A workspace that is replaced whenever a request needs a larger one.
void HighWaterMark(Draft& p) {
  const bool bounded = p.Chance(0.5);
  double created = p.ready, size = 1;
  p.Arrive(0, 1, p.Magnitude(100, 20'000), [&](double time) {
    const double needed = kMiB * (bounded ? p.Between(0, 100) : p.Exponential(20));
    if (needed > size) p.Buffer(kHere, std::exchange(created, time), time, std::exchange(size, needed));
  });
  p.Buffer(kHere, created, Program::kNever, size);
}

void ProbesItsLargestBatch(Draft& p) {
  const double start = p.At(p.Between(0.3, 0.5)), failure = start + 0.5;
  for (int i = 0; i < 50; ++i) p.Buffer(kHere, start + 0.01 * i, failure + 0.01, 1000 * kMiB);
  p.FailCreate(kHere, failure, 1000 * kMiB);
  p.Arrive(0.6, 1, 200, [&](double time) { p.Buffer(kHere, time, time + 0.02, 1000 * kMiB); });
}

void FullCacheAndTooLargeARequest(Draft& p) {
  Replacement(p, true, kHere);
  p.FailCreate({2}, p.seconds - 0.01, 1e12);
  p.ending = Program::kAborted;
}

constexpr Shape kHealthy[] = {
    {"slow start-up", SlowStartUp},
    {"ragged start-up", RaggedStartUp},
    {"two lazy initializations", TwoLazyInitializations},
    {"lazy parts through a wrapper", LazyPartsThroughAWrapper},
    {"one late model load", LateModelLoad},
    {"reload that frees the old model", ReloadThatFrees},
    {"cache that fills", CacheThatFills},
    {"cache tidied at exit", CacheTidiedAtExit},
    {"cache of random keys", CacheOfRandomKeys},
    {"LRU cache with hot keys", LruWithHotKeys},
    {"FIFO replacement", [](Draft& p) { Replacement(p, true, kHere); }},
    {"random replacement", [](Draft& p) { Replacement(p, false, kHere); }},
    {"replacement from another line", [](Draft& p) { Replacement(p, true, {4}); }},
    {"sawtooth", Sawtooth},
    {"load that rises all morning", RisesAllMorning},
    {"load that swings", SwingingLoad},
    {"pool that warms up", PoolThatWarmsUp},
    {"high-water mark", HighWaterMark},
    {"probes its largest batch", ProbesItsLargestBatch},
    {"full cache and too large a request", FullCacheAndTooLargeARequest},
};

}  // namespace

std::span<const Shape> HealthyShapes() { return kHealthy; }

}  // namespace cudaledger::trends
