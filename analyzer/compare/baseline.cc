// Matches call paths as diff does, but on any device, and whether or not they were reclaimed.
#include "analyzer/compare/baseline.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "analyzer/attribution/stack_hashes.h"
#include "analyzer/attribution/stack_reader.h"

namespace cudaledger::analyzer {
namespace {

// Equal for the entries of one process and fingerprint that are summed.
uint64_t PlaceOf(const SiteKey& key) {
  if (key.fingerprint == 0) return key.id;
  uint64_t place = format::MixText(0, key.api);
  for (const PathStep& step : key.path)
    place = format::Mix(format::Mix(place, step.name), static_cast<uint64_t>(step.position));
  return place;
}

Fingerprint FingerprintWithType(Fingerprint fingerprint, std::string_view error_type) {
  return error_type.empty() ? fingerprint : Fingerprint{format::MixText(fingerprint, error_type)};
}

template <class Combine>
void CombineSeverities(Severity& into, const Severity& other, Combine combine) {
  for (const auto field :
       {&Severity::count, &Severity::bytes, &Severity::count_reached, &Severity::bytes_reached})
    into.*field = combine(into.*field, other.*field);
  into.growing |= other.growing;
}

Severity SeverityOf(const Site& site) {
  // An estimate is never the same twice, so of the host heap it only counts what grows.
  const Totals totals = site.kind->Is(kSampled) ? Totals() : site.totals;
  return {site.growth.growing(), totals.count, totals.bytes + totals.owned_bytes, site.growth.count_reached,
          site.growth.bytes_reached};
}

SiteKey OldKey(const OldEntry& entry, Fingerprint fingerprint, const std::set<uint64_t>& names) {
  SiteKey key;
  key.id = entry.id;
  key.api = entry.api;
  // An error has no ID to go by.
  if (!entry.type.empty() ||
      (entry.blame < entry.frames.size() && !entry.frames[entry.blame].function.empty()))
    key.fingerprint = fingerprint;
  for (size_t i = 0; i < entry.frames.size(); ++i) {
    const OldFrame& frame = entry.frames[i];
    // The blame may have moved from a script into its package since.
    if (i < entry.blame && !frame.module.empty()) continue;
    PathStep step = StepAt(frame.function, frame.file, frame.line, frame.module, frame.offset);
    step.line_hash = frame.line_hash;
    if (names.contains(step.name)) key.path.push_back(step);
  }
  return key;
}

BaselineStatus BaselineStatusOf(const Severity& now, const Severity& before) {
  if (before.count == 0 && before.bytes == 0 && !before.growing) return {BaselineStatus::kNew};
  const bool larger =
      now.count > before.count || now.bytes > before.bytes || (now.growing && !before.growing);
  // What is left says nothing after a clean-up.
  const bool comparable = now.count == 0 && before.count_reached + before.bytes_reached != 0;
  if (!larger && comparable &&
      (GrewClearlyMore(now.count_reached, before.count_reached) ||
       GrewClearlyMore(now.bytes_reached, before.bytes_reached)))
    return {BaselineStatus::kLarger, before.count_reached, before.bytes_reached};
  return {larger ? BaselineStatus::kLarger : BaselineStatus::kKnown, before.count, before.bytes};
}

// An ID holds the builds of its frames, so each that the old report shares shows some to be the same.
std::set<const Module*> UnchangedBinaries(const Process& process, const std::set<SiteHash>& old_ids) {
  std::set<const Module*> binaries;
  const auto take = [&](const Site& site) {
    if (!old_ids.contains(site.id)) return;
    for (const Frame* frame : std::span(site.stack.frames).subspan(site.stack.runtime_frames)) {
      if (frame->module->has_build_id) binaries.insert(frame->module);
    }
  };
  std::ranges::for_each(process.sites, take);
  std::ranges::for_each(process.released_calls, take);
  return binaries;
}

void WarnOfUncertainMatches(Process& process) {
  const AttributedStack* first = nullptr;
  size_t count = 0;
  const auto take = [&](const auto& item) {
    if (item.baseline.uncertain && count++ == 0) first = &item.stack;
  };
  std::ranges::for_each(process.sites, take);
  std::ranges::for_each(process.known_errors, take);
  if (first == nullptr) return;
  process.Warn(
      fmt::format("the baseline cannot tell whether {}{} is the old finding on a changed line, or a new one "
                  "in place of one "
                  "that was fixed. It passes as known. Check it, and write the baseline again.",
                  CallAndPlace(*first), count > 1 ? fmt::format(", like {} more,", count - 1) : ""));
}

}  // namespace

Baseline::Baseline(OldReport old) : ids_(std::move(old.ids)) {
  for (size_t process = 0; process < old.processes.size(); ++process) {
    for (OldEntry& entry : old.processes[process]) {
      std::vector<std::string> names;
      for (size_t i = entry.blame; i < entry.frames.size(); ++i) {
        if (!InitializerStem(entry.frames[i].function).empty()) names.push_back(entry.frames[i].function);
      }
      if (!names.empty()) initializers_.insert(std::move(names));
      old_[FingerprintWithType(entry.fingerprint, entry.type)][process].push_back(std::move(entry));
    }
  }
}

Fingerprint Baseline::FingerprintInFile(Fingerprint fingerprint, const AttributedStack& stack,
                                        std::string_view kind, std::string_view error_type) const {
  fingerprint = FingerprintWithType(fingerprint, error_type);
  const auto is_initializer = [](const Frame* frame) { return !InitializerStem(frame->function).empty(); };
  if (old_.contains(fingerprint) || std::ranges::none_of(stack.frames, is_initializer)) return fingerprint;
  // The names that it has now come first: clang's numbers tell the globals of a file apart.
  std::vector<std::string> own;
  for (const Frame* frame : std::span(stack.frames).subspan(stack.own_frame)) {
    if (is_initializer(frame)) own.push_back(frame->function);
  }
  const auto with = [&](const std::vector<std::string>& names) {
    return FingerprintWithType(FingerprintOf(stack, kind, names), error_type);
  };
  if (initializers_.contains(own) && old_.contains(with(own))) return with(own);
  for (const std::vector<std::string>& names : initializers_) {
    if (old_.contains(with(names))) return with(names);
  }
  return fingerprint;
}

const Baseline::Entries& Baseline::Allowed(Fingerprint fingerprint, const std::set<uint64_t>& names) {
  const auto [known, fresh] = allowed_.try_emplace({fingerprint, names});
  Entries& worst = known->second;
  if (!fresh) return worst;
  for (const auto& [process, entries] : old_[fingerprint]) {
    Entries sums;
    for (const OldEntry& entry : entries) {
      const SiteKey key = OldKey(entry, fingerprint, names);
      CombineSeverities(sums.try_emplace(PlaceOf(key), Entry{key, {}}).first->second.severity, entry.severity,
                        std::plus());
    }
    for (const auto& [place, sum] : sums)
      CombineSeverities(worst.try_emplace(place, sum).first->second.severity, sum.severity, std::ranges::max);
  }
  return worst;
}

void Baseline::CompareEntries(Fingerprint fingerprint, Entries& now, bool same_build) {
  std::set<uint64_t> names;
  for (const auto& [place, entry] : now) {
    for (const PathStep& step : entry.key.path) names.insert(step.name);
  }
  std::vector<const Entry*> entries[2];
  std::vector<SiteKey> keys[2];
  for (const size_t side : {0U, 1U}) {
    for (const auto& [place, entry] : side == 0 ? Allowed(fingerprint, names) : now) {
      entries[side].push_back(&entry);
      SiteKey& key = keys[side].emplace_back(entry.key);
      if (same_build) key.fingerprint = {};
      // In another build, equal lines must not match by ID: an edit moves one line onto another's number.
      key.id = SiteHash{key.fingerprint == 0 ? place : format::Mix(place, side + 1)};
      key.count = entry.severity.count;
      key.bytes = entry.severity.bytes;
    }
  }
  for (const Match& match : MatchSites(keys[0], keys[1])) {
    Severity before, after;
    for (const size_t number : match.before)
      CombineSeverities(before, entries[0][number]->severity, std::plus());
    for (const size_t number : match.after)
      CombineSeverities(after, entries[1][number]->severity, std::plus());
    BaselineStatus baseline = BaselineStatusOf(after, before);
    baseline.uncertain = match.uncertain && baseline.known();
    for (const size_t number : match.after) {
      for (BaselineStatus* each : entries[1][number]->statuses)
        *each = std::exchange(baseline, {baseline.type});
    }
  }
}

void Baseline::Compare(Process& process) {
  const std::set<const Module*> unchanged = UnchangedBinaries(process, ids_);
  std::map<Fingerprint, Entries> by_fingerprint;
  std::set<Fingerprint> rebuilt;
  const auto add = [&](Fingerprint fingerprint, const AttributedStack& stack, SiteKey key,
                       const Severity& severity, BaselineStatus* baseline) {
    for (const size_t number : CallPath(stack)) {
      if (!unchanged.contains(stack.frames[number]->module)) rebuilt.insert(fingerprint);
    }
    key.api = stack.api;
    key.path = StepsOf(stack);
    Entry& entry = by_fingerprint[fingerprint].try_emplace(PlaceOf(key), Entry{key, {}}).first->second;
    CombineSeverities(entry.severity, severity, std::plus());
    if (baseline != nullptr) entry.statuses.push_back(baseline);
  };
  // A call that leaks no more, or is suppressed, keeps its old entry from being taken for a neighbour's.
  const auto add_site = [&](Site& site) {
    if (!site.IsFinding() && site.status == Status::kHeld) return;
    const Frame* blamed = site.stack.Blamed();
    SiteKey key;
    key.id = site.id;
    const Fingerprint fingerprint =
        FingerprintInFile(site.fingerprint, site.stack, site.kind->full_name(), "");
    if (blamed != nullptr && !blamed->function.empty()) key.fingerprint = fingerprint;
    add(fingerprint, site.stack, key, site.IsFinding() ? SeverityOf(site) : Severity(),
        site.IsFinding() ? &site.baseline : nullptr);
  };
  std::ranges::for_each(process.sites, add_site);
  std::ranges::for_each(process.released_calls, add_site);
  for (Error& error : process.errors) {
    SiteKey key;
    key.fingerprint =
        FingerprintInFile(error.fingerprint, error.stack, error.kind->full_name(), error.type_name);
    add(key.fingerprint, error.stack, key, {false, error.count}, &error.baseline);
  }
  for (auto& [fingerprint, entries] : by_fingerprint)
    CompareEntries(fingerprint, entries, !rebuilt.contains(fingerprint));
  for (Error& error : std::exchange(process.errors, {}))
    (error.baseline.known() ? process.known_errors : process.errors).push_back(std::move(error));
  WarnOfUncertainMatches(process);
}

}  // namespace cudaledger::analyzer
