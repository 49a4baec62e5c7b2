// Samples a script on a simulated clock.
#include "tests/unit/sample_history.h"

#include <random>
#include <tuple>

#include "preload/history/accumulator.h"

namespace cudaledger {
namespace {

struct Store {
  template <class Record>
  std::vector<Record>& Slots() {
    return std::get<Records<Record>&>(std::tie(tables.readings, tables.steps, tables.series)).slots;
  }
  template <class Record>
  uint32_t Take(uint32_t count) {
    const size_t first = std::max<size_t>(Slots<Record>().size(), 1);
    Slots<Record>().resize(first + count);
    return static_cast<uint32_t>(first);
  }
  template <class Record>
  Record& At(uint32_t number) {
    return Slots<Record>()[number];
  }

  HistoryTables& tables;
};

}  // namespace

void PlayHistory(Ledger& ledger, double seconds, const HistoryScript& script) {
  ledger.history.readings = {};
  ledger.history.steps = {};
  ledger.history.series = {};
  ledger.duration_us = static_cast<uint64_t>(seconds * 1e6);
  ledger.header.status.end_us.Set(ledger.duration_us);
  // The preload stores a kind's name once, and totals go by its number.
  Records<format::Site> sites = ledger.sites;
  std::map<std::string_view, format::StringId> kinds;
  for (format::Site& site : sites.slots)
    site.kind = kinds.try_emplace(ledger.String(site.kind), site.kind).first->second;

  Store store{ledger.history};
  Accumulator accumulator(store);
  std::mt19937_64 random(script.seed);
  for (uint64_t now_us = 0;; now_us = std::min(now_us + PauseAfter(now_us, random(), script.longest_pause_us),
                                               ledger.duration_us)) {
    const double now = static_cast<double>(now_us) / 1e6;
    if (!script.stopped || !script.stopped(now)) {
      accumulator.Begin(now_us);
      auto next = script.sites.begin();
      sites.ForEach([&](uint32_t id, const format::Site& site) {
        const Held held = next != script.sites.end() && next->first == id ? (next++)->second(now) : Held{};
        accumulator.Site(id, site, held.count, held.bytes);
      });
      for (const auto& [subject, value] : script.gauges) accumulator.Gauge(subject, value(now));
      accumulator.End();
    }
    if (now_us == ledger.duration_us) break;
  }
  accumulator.Free();
}

}  // namespace cudaledger
