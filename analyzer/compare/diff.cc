// Sums matched sites, and ranks the differences.
#include "analyzer/compare/diff.h"

#include <cmath>
#include <functional>
#include <tuple>

#include "analyzer/compare/matching.h"

namespace cudaledger::analyzer {
namespace {

// Whether what a site grew to has been released since. A clean-up seldom frees all of a heap.
bool IsCleanedUp(const Site& site) {
  return site.growth.growing() &&
         (site.kind->Is(kSampled) ? site.totals.bytes <= site.growth.bytes_reached / 2
                                  : site.totals.count == 0);
}

bool HasHandlesLeft(const Site& site) { return !site.kind->Is(kSampled) && site.totals.count != 0; }

// Two runs are compared by what they grew to, since a clean-up leaves nothing of either.
Totals TotalsBeforeCleanUp(const Site& site) {
  if (!IsCleanedUp(site)) return site.totals;
  Totals totals;
  totals.count = site.growth.count_reached;
  (site.kind->Is(kLibraryHandle) ? totals.owned_bytes : totals.bytes) = site.growth.bytes_reached;
  return totals;
}

struct Side {
  Side(const Report& report, bool by_id_only) {
    for (const Process& process : report.processes) {
      for (const Site& site : process.sites) {
        sites.push_back(&site);
        keys.push_back(KeyOf(site));
        if (by_id_only) keys.back().fingerprint = {};
        for (const Frame* frame : site.stack.frames) builds.insert(frame->module->build_hash);
      }
    }
    // They only take part in the matching, so their keys come last and have no site.
    for (const Process& process : report.processes) {
      if (!by_id_only) std::ranges::transform(process.released_calls, std::back_inserter(keys), KeyOf);
    }
  }

  void DropReleasedCalls(std::vector<size_t>& numbers) const {
    std::erase_if(numbers, [&](size_t number) { return number >= sites.size(); });
  }

  template <class Test>
  bool Any(const std::vector<size_t>& numbers, Test test) const {
    return std::ranges::any_of(numbers, [&](size_t number) { return test(*sites[number]); });
  }

  // Returns the first of the sites, or null.
  const Site* Sum(const std::vector<size_t>& numbers, Totals& totals, bool before_clean_up) const {
    for (const size_t number : numbers)
      totals.Add(before_clean_up ? TotalsBeforeCleanUp(*sites[number]) : sites[number]->totals);
    return numbers.empty() ? nullptr : sites[numbers.front()];
  }

  std::vector<const Site*> sites;
  std::vector<SiteKey> keys;
  std::set<uint64_t> builds;
};

auto Rank(const Delta& delta) {
  return std::tuple(delta.rose(), std::abs(delta.bytes()), std::abs(delta.count()));
}

std::optional<double> Elapsed(const Report& before, const Report& after) {
  const auto durations = [](const Report& report) {
    std::map<std::tuple<std::string, uint32_t, uint64_t>, double> by_process;
    for (const Process& process : report.processes)
      by_process[{process.host, process.pid, process.start_unix_us}] =
          static_cast<double>(process.duration_us);
    return by_process;
  };
  const auto earlier = durations(before), later = durations(after);
  if (earlier.empty() || earlier.size() != later.size()) return std::nullopt;
  double longest = 0;
  for (const auto& [process, duration] : earlier) {
    if (!later.contains(process)) return std::nullopt;
    if (std::abs(later.at(process) - duration) > std::abs(longest)) longest = later.at(process) - duration;
  }
  return longest / 1e6;
}

// By device. A sum is NaN if a value is missing from it.
std::map<int, double> MeasuredMemory(const Report& report) {
  std::map<int, double> sums;
  for (const Process& process : report.processes) {
    if (process.memory.empty()) return {};
    for (const MemoryBreakdown& memory : process.memory)
      sums[memory.device] += memory.measured ? memory.bytes : NAN;
  }
  return sums;
}

std::vector<MemoryChange> CompareMemory(const Report& before, const Report& after) {
  std::vector<MemoryChange> changes;
  const std::map<int, double> later = MeasuredMemory(after);
  for (const auto& [device, bytes] : MeasuredMemory(before)) {
    if (later.contains(device) && std::isfinite(bytes + later.at(device)))
      changes.push_back({device, bytes, later.at(device)});
  }
  std::ranges::stable_sort(changes, {}, [](const MemoryChange& change) { return change.device < 0; });
  return changes;
}

void MarkExplained(std::vector<LineChange>& lines) {
  std::set<std::pair<SiteHash, Delta::Direction>> changed;
  for (const LineChange& line : lines) {
    for (const SiteChange& change : line.sites) changed.emplace(change.site().id, line.delta.direction());
  }
  for (LineChange& line : lines) {
    line.explained = std::ranges::all_of(line.sites, [&](const SiteChange& change) {
      return std::ranges::any_of(change.site().explained_by, [&](SiteHash id) {
        return changed.contains({id, line.delta.direction()});
      });
    });
  }
}

}  // namespace

Changes Compare(const Report& before, const Report& after) {
  Changes changes;
  changes.before = &before;
  changes.after = &after;
  changes.memory = CompareMemory(before, after);
  changes.elapsed_seconds = Elapsed(before, after);
  const bool same_processes = changes.elapsed_seconds.has_value();
  const Side earlier(before, same_processes), later(after, same_processes);
  std::map<std::tuple<LineKey, std::string, bool, const KindInfo*, Status>, size_t> by_line;
  std::map<const KindInfo*, std::pair<bool, bool>> nameless;
  for (Match& match : MatchSites(earlier.keys, later.keys)) {
    earlier.DropReleasedCalls(match.before);
    later.DropReleasedCalls(match.after);
    if (match.before.empty() && match.after.empty()) continue;
    if (match.before.empty() || match.after.empty()) match.by = MatchedBy::kNothing;
    SiteChange change;
    change.matched_by = match.by;
    const auto any = [&](auto test) {
      return earlier.Any(match.before, test) || later.Any(match.after, test);
    };
    change.delta.rough = !same_processes && any(IsCleanedUp) && !any(HasHandlesLeft);
    change.before = earlier.Sum(match.before, change.delta.before, change.delta.rough);
    change.after = later.Sum(match.after, change.delta.after, change.delta.rough);
    const Site& site = change.site();
    if (IsEmpty(change.delta.before) && IsEmpty(change.delta.after)) continue;
    if (site.status == Status::kSuppressed) {
      changes.suppressed += change.delta.direction() != Delta::kSame ? 1 : 0;
      continue;
    }
    change.uncertain =
        match.uncertain && !change.delta.rose() && later.Any(match.after, std::mem_fn(&Site::IsFinding));
    changes.uncertain += change.uncertain ? 1 : 0;
    const Frame* blamed = site.stack.Blamed();
    const std::string function = blamed == nullptr ? "" : blamed->function;
    // A sample is at other sites in each run.
    if (function.empty() && match.by == MatchedBy::kNothing && !site.kind->Is(kSampled)) {
      auto& [gone, come] = nameless[site.kind];
      (change.after == nullptr ? gone : come) = true;
      changes.nameless_unmatched |= gone && come && !same_processes;
    }
    // A line of an earlier build may have the number that another has now.
    const bool of_old_build = change.after == nullptr && blamed != nullptr && !same_processes &&
                              !later.builds.contains(blamed->module->build_hash);
    const auto [entry, fresh] = by_line.try_emplace(
        {site.stack.line_key, function, of_old_build, site.kind, site.status}, changes.lines.size());
    if (fresh) changes.lines.emplace_back();
    changes.lines[entry->second].delta.Add(change.delta);
    changes.lines[entry->second].sites.push_back(std::move(change));
  }
  // Two estimates of one size differ by themselves.
  HostHeap coarsest;
  for (const Report* side : {&before, &after}) {
    for (const Process& process : side->processes)
      coarsest.interval = std::max(coarsest.interval, process.heap.interval);
  }
  std::erase_if(changes.lines, [&](const LineChange& line) {
    const Delta& delta = line.delta;
    return line.sites.front().site().kind->Is(kSampled) &&
           std::abs(delta.bytes()) <=
               NoiseOf(coarsest, static_cast<double>(delta.before.bytes + delta.after.bytes) / 2);
  });
  for (LineChange& line : changes.lines) {
    std::ranges::stable_sort(line.sites, std::greater(), [&](const SiteChange& change) {
      return std::tuple(change.delta.direction() != Delta::kSame, change.delta.rose() == line.delta.rose(),
                        Rank(change.delta));
    });
  }
  MarkExplained(changes.lines);
  std::ranges::stable_sort(changes.lines, std::greater(),
                           [](const LineChange& line) { return Rank(line.delta); });
  return changes;
}

bool Fails(const Changes& changes, const std::vector<std::string>& fail_on) {
  const auto named = [&](std::string_view word) { return std::ranges::count(fail_on, word) != 0; };
  const auto error_counts = [&](const Error& error) { return Fails(error, fail_on); };
  const auto site_counts = [&](const SiteChange& change) {
    const Site& site = change.site();
    return change.delta.rose() &&
           (named(StatusName(site.status)) || named(Trend::kNames[site.growth.verdict]));
  };
  return !IsConclusive(*changes.before) || !IsConclusive(*changes.after) ||
         CountErrorsIf(*changes.after, error_counts) > CountErrorsIf(*changes.before, error_counts) ||
         std::ranges::any_of(changes.lines, [&](const LineChange& line) {
           return line.delta.rose() && std::ranges::any_of(line.sites, site_counts);
         });
}

}  // namespace cudaledger::analyzer
