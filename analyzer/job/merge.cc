// One way to merge, applied to each sort of item.
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "analyzer/job/group.h"
#include "analyzer/job/merge_key.h"

namespace cudaledger::analyzer {
namespace {

// Below this, an owning library's larger total is not worth reporting.
constexpr uint64_t kNotableBytes = 64 << 20;

bool SamePlace(const Group& group, const Process* a, const Process* b) {
  return a == b || (group.ranked() && a->rank_info.rank == b->rank_info.rank);
}

// `processes` are in the group's order.
size_t PlacesOf(const Group& group, const Processes& processes) {
  size_t places = 0;
  for (size_t i = 0; i < processes.size(); ++i)
    places += i == 0 || !SamePlace(group, processes[i - 1], processes[i]) ? 1 : 0;
  return places;
}

uint64_t LowerMedian(std::vector<uint64_t> values) {
  const auto middle = values.begin() + static_cast<ptrdiff_t>((values.size() - 1) / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

MergeKey MergeKeyOf(const Process&, const HeldTotal& total) {
  return {format::MixText(0, total.held_by.name), nullptr, total.count, total.bytes};
}

template <class Item>
struct Entry {
  size_t process;  // Its number in the group.
  const Item* item;
  MergeKey merge_key;
};

template <class Item>
Merged<Item> Sum(const Group& group, std::vector<Entry<Item>>& entries) {
  std::ranges::stable_sort(entries, {}, &Entry<Item>::process);
  const Entry<Item>& worst = *std::ranges::max_element(entries, {}, [](const Entry<Item>& entry) {
    const MergeKey& it = entry.merge_key;
    return std::tuple(it.growing, it.lost != 0, it.rose, it.HasLine(), it.bytes, it.count);
  });
  Merged<Item> merged;
  merged.shown = {group.processes[worst.process], worst.item};
  std::vector<MergeKey> per_process;
  for (const Entry<Item>& entry : entries) {
    const Process* process = group.processes[entry.process];
    if (merged.processes.empty() || merged.processes.back() != process) {
      merged.processes.push_back(process);
      per_process.emplace_back();
    }
    per_process.back().count += entry.merge_key.count;
    per_process.back().bytes += entry.merge_key.bytes;
    per_process.back().growing |= entry.merge_key.growing;
    merged.lost += entry.merge_key.lost;
    merged.count += entry.merge_key.count;
    merged.bytes += entry.merge_key.bytes;
  }
  // A place counts with its largest process, so that small children do not lower the median.
  std::vector<uint64_t> counts, bytes;
  for (size_t i = 0; i < per_process.size(); ++i) {
    if (i == 0 || !SamePlace(group, merged.processes[i - 1], merged.processes[i])) {
      counts.push_back(0);
      bytes.push_back(0);
    }
    counts.back() = std::max(counts.back(), per_process[i].count);
    bytes.back() = std::max(bytes.back(), per_process[i].bytes);
  }
  merged.places = counts.size();
  merged.usual_count = LowerMedian(std::move(counts));
  merged.usual_bytes = LowerMedian(std::move(bytes));
  for (size_t i = 0; i < per_process.size(); ++i) {
    if (per_process[i].growing) merged.growing.push_back(merged.processes[i]);
    if (IsFarMore(per_process[i], merged.usual_count, merged.usual_bytes))
      merged.far_more.push_back(merged.processes[i]);
  }
  return merged;
}

template <class Item, class Wanted = bool (*)(const Item&)>
std::vector<Merged<Item>> Merge(
    const Group& group, std::vector<Item> Process::*items, Wanted wanted = [](const Item&) { return true; }) {
  std::vector<std::vector<Entry<Item>>> sets;
  std::vector<Entry<Item>> without_line;
  absl::flat_hash_map<uint64_t, size_t> by_key, by_stack;
  const auto add = [&](const Entry<Item>& entry) {
    const auto [known, fresh] = by_key.try_emplace(entry.merge_key.Key(), sets.size());
    (fresh ? sets.emplace_back() : sets[known->second]).push_back(entry);
  };
  for (size_t number = 0; number < group.processes.size(); ++number) {
    for (const Item& item : group.processes[number]->*items) {
      if (!wanted(item)) continue;
      const Entry<Item> entry{number, &item, MergeKeyOf(*group.processes[number], item)};
      entry.merge_key.HasLine() ? add(entry) : without_line.push_back(entry);
    }
  }
  // Another host may have the same build in a place that does not exist here.
  for (size_t set = 0; set < sets.size() && !without_line.empty(); ++set) {
    for (const Entry<Item>& entry : sets[set]) by_stack.try_emplace(entry.merge_key.StackKey(), set);
  }
  for (const Entry<Item>& entry : without_line) {
    const auto same = by_stack.empty() ? by_stack.end() : by_stack.find(entry.merge_key.StackKey());
    same == by_stack.end() ? add(entry) : sets[same->second].push_back(entry);
  }
  std::vector<Merged<Item>> merged;
  merged.reserve(sets.size());
  for (std::vector<Entry<Item>>& entries : sets) merged.push_back(Sum(group, entries));
  return merged;
}

// In the order of the keys, each with its weightiest process first.
template <class KeyOf, class WeightOf>
std::vector<Processes> Classes(const Group& group, KeyOf key_of, WeightOf weight_of) {
  std::map<decltype(key_of(*group.processes.front())), Processes> by_key;
  for (const Process* process : group.processes) by_key[key_of(*process)].push_back(process);
  std::vector<Processes> classes;
  for (auto& [key, processes] : by_key) {
    const auto first =
        std::ranges::max_element(processes, {}, [&](const Process* each) { return weight_of(*each); });
    std::rotate(processes.begin(), first, first + 1);
    classes.push_back(std::move(processes));
  }
  return classes;
}

bool AreFew(const Group& group, size_t places) {
  return places != 0 && places < group.places && (places == 1 || 4 * places <= group.places);
}

template <class Item>
bool StandsOut(const Group& group, const Merged<Item>& merged) {
  return AreFew(group, merged.places) || !merged.far_more.empty();
}

void OrderFindings(Group& group) {
  std::ranges::stable_sort(group.findings, std::greater(), [](const Merged<Finding>& merged) {
    const Totals& worst = merged.shown.item->totals;
    return std::tuple(merged.shown.item->growth.exhausted_memory, merged.lost != 0, !merged.growing.empty(),
                      merged.growing.empty() ? 0 : merged.shown.item->growth.bytes_per_second,
                      worst.count + worst.unrecorded > 1, merged.bytes + worst.device_cost, merged.count);
  });
  // However small, the first finding in which a rank differs must be on the screen.
  const auto odd =
      std::ranges::find_if(group.findings, [&](const auto& merged) { return StandsOut(group, merged); });
  if (odd != group.findings.end() && odd != group.findings.begin())
    std::rotate(group.findings.begin() + 1, odd, odd + 1);
}

void FindDifferences(Group& group) {
  absl::flat_hash_map<const Process*, unsigned> reasons;
  const auto mark = [&](const Processes& processes, Difference::Reason reason) {
    for (const Process* process : processes) reasons[process] |= 1U << reason;
  };
  const auto mark_if_few = [&](const Processes& processes, Difference::Reason reason) {
    if (AreFew(group, group.ranked() ? CountOf(RangesOf(processes)) : processes.size()))
      mark(processes, reason);
  };
  for (const Merged<Finding>& finding : group.findings) {
    if (AreFew(group, finding.places)) mark(finding.processes, Difference::kFinding);
    mark(finding.far_more, Difference::kMore);
  }
  for (const Merged<Error>& error : group.errors) {
    if (AreFew(group, error.places)) mark(error.processes, Difference::kError);
  }
  for (const Merged<HeldTotal>& total : group.held) mark(total.far_more, Difference::kKeepsMore);
  Processes growing, incomplete;
  for (const Process* process : group.processes) {
    const bool at_site = FastestGrowing(*process) != nullptr;
    if (at_site || process->diagnosis.IsGrowth()) growing.push_back(process);
    if (!process->gaps.empty()) incomplete.push_back(process);
  }
  mark_if_few(growing, Difference::kGrows);
  mark_if_few(incomplete, Difference::kIncomplete);
  for (const Processes& ending : group.endings) {
    const Process& first = *ending.front();
    if (first.state != State::kExited || first.code != 0) mark_if_few(ending, Difference::kEnding);
  }

  for (Processes& alike : Classes(
           group, [&](const Process& process) { return reasons[&process]; },
           [](const Process&) { return 0; })) {
    Difference difference{std::move(alike), {}};
    for (size_t reason = 0; reason < std::size(Difference::kNames); ++reason) {
      if ((reasons[difference.processes.front()] >> reason & 1) != 0)
        difference.reasons.push_back(static_cast<Difference::Reason>(reason));
    }
    // If most have some finding of their own, none of them stands out.
    const size_t places = PlacesOf(group, difference.processes);
    if (!difference.reasons.empty() && 2 * places <= group.places)
      group.differences.push_back(std::move(difference));
  }
  std::ranges::stable_sort(group.differences, {},
                           [](const Difference& each) { return each.reasons.front(); });
}

}  // namespace

void MergeGroup(Group& group) {
  group.places = PlacesOf(group, group.processes);
  group.findings = Merge(group, &Process::findings);
  OrderFindings(group);
  group.risen = Merge(group, &Process::risen);
  group.errors = Merge(group, &Process::errors);
  std::ranges::stable_sort(group.errors, std::greater(), [&](const Merged<Error>& error) {
    return std::pair(error.shown.item->IsMisuse(), StandsOut(group, error));
  });
  group.strays = Merge(group, &Process::contexts, [](const Context& context) { return context.stray; });
  group.gaps = Merge(group, &Process::gaps);
  group.notes = Merge(group, &Process::notes);
  group.held = Merge(group, &Process::held);
  std::ranges::stable_sort(group.held, std::greater(), &Merged<HeldTotal>::bytes);
  for (Merged<HeldTotal>& total : group.held) {
    if (total.shown.item->bytes < kNotableBytes ||
        !IsFarMore({.bytes = total.shown.item->bytes}, 0, total.usual_bytes))
      total.far_more.clear();
  }

  group.endings = Classes(
      group, [&](const Process& it) { return std::tuple(group.AttemptOf(it), it.state, it.ending, it.code); },
      [](const Process& it) { return it.duration_us; });
  std::ranges::stable_sort(group.endings, std::greater(), [&](const Processes& ending) {
    return std::pair(group.AttemptOf(*ending.front()), ending.size());
  });
  group.diagnoses = Classes(
      group,
      [](const Process& it) {
        const Diagnosis& its = it.diagnosis;
        return std::tuple(!its.IsGrowth(), !its.IsGrowth() && !its.IsInDoubt(),
                          !its.past_rise && LargestRise(it) == nullptr, its.causes.front().type);
      },
      [](const Process& it) {
        const Diagnosis& its = it.diagnosis;
        return std::tuple(its.causes.front().per_second, its.past_rise ? its.past_rise->bytes : 0,
                          it.device_bytes);
      });
  if (!group.mixed) FindDifferences(group);
}

}  // namespace cudaledger::analyzer
