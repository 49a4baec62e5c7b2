// Matches lines as diff does, but on any device, in any build, and whether or not they were reclaimed.
#include "analyzer/findings/baseline.h"

#include <algorithm>

#include "analyzer/findings/growth.h"
#include "analyzer/findings/matching.h"

namespace cudaledger {
namespace {

// Equal for the entries of one process that are summed. An error's line may move, so it does not count.
uint64_t PlaceOf(const OldEntry& entry) {
  if (!entry.type.empty()) return format::MixText(entry.fingerprint, entry.type);
  const uint64_t line =
      format::MixText(format::Mix(entry.fingerprint, static_cast<uint64_t>(entry.line)), entry.api);
  return entry.named ? line : entry.id;
}

void AddEntry(OldEntry& sum, const OldEntry& more) {
  sum.count += more.count;
  sum.bytes += more.bytes;
  sum.growing |= more.growing;
  sum.count_reached += more.count_reached;
  sum.bytes_reached += more.bytes_reached;
}

// Lines with names get IDs that match nothing, and so are aligned: an edit moves one onto another's number.
std::vector<SiteKey> KeysOf(const std::vector<OldEntry>& entries, uint64_t side) {
  std::vector<SiteKey> keys;
  keys.reserve(entries.size());
  for (const OldEntry& entry : entries) {
    keys.push_back({entry.named ? format::Mix(PlaceOf(entry), side) : entry.id,
                    entry.named ? entry.fingerprint : 0,
                    -1,
                    false,
                    0,
                    entry.api,
                    {entry.line},
                    entry.bytes / std::max<uint64_t>(entry.count, 1)});
  }
  return keys;
}

OldEntry EntryFor(const Site& site) {
  const Frame* blamed = site.origin.Blamed();
  // An estimate is never the same twice, so of the host heap it only counts what grows.
  const Totals totals = site.kind->Is(kSampled) ? Totals() : site.totals;
  return {"",
          site.origin.api,
          site.id,
          site.fingerprint,
          blamed != nullptr && !blamed->function.empty(),
          blamed == nullptr ? 0 : blamed->line,
          site.growth.growing(),
          totals.count,
          totals.bytes + totals.owned_bytes,
          site.growth.count_reached,
          site.growth.bytes_reached};
}

Standing StandingOf(const OldEntry& now, const OldEntry* before) {
  if (before == nullptr) return {Standing::kNew};
  const bool larger =
      now.count > before->count || now.bytes > before->bytes || (now.growing && !before->growing);
  // What is left says nothing after a clean-up.
  const bool comparable = now.count == 0 && before->count_reached + before->bytes_reached != 0;
  if (!larger && comparable &&
      (GrewClearlyMore(now.count_reached, before->count_reached) ||
       GrewClearlyMore(now.bytes_reached, before->bytes_reached)))
    return {Standing::kLarger, before->count_reached, before->bytes_reached};
  return {larger ? Standing::kLarger : Standing::kKnown, before->count, before->bytes};
}

}  // namespace

Baseline::Baseline(const OldReport& old) {
  std::map<uint64_t, OldEntry> worst;
  for (const std::vector<OldEntry>& process : old) {
    std::map<uint64_t, OldEntry> sums;
    for (const OldEntry& entry : process) {
      if (const auto [sum, fresh] = sums.try_emplace(PlaceOf(entry), entry); !fresh)
        AddEntry(sum->second, entry);
    }
    for (const auto& [place, sum] : sums) {
      OldEntry& most = (sum.type.empty() ? worst : errors_).try_emplace(place, sum).first->second;
      most.count = std::max(most.count, sum.count);
      most.bytes = std::max(most.bytes, sum.bytes);
      most.growing |= sum.growing;
      most.count_reached = std::max(most.count_reached, sum.count_reached);
      most.bytes_reached = std::max(most.bytes_reached, sum.bytes_reached);
    }
  }
  for (const auto& [place, entry] : worst) sites_.push_back(entry);
}

void Baseline::CompareSites(Process& process) const {
  std::vector<OldEntry> lines;
  std::vector<std::vector<Site*>> sites_of_lines;
  std::map<uint64_t, size_t> by_place;
  for (Site& site : process.sites) {
    if (!site.IsFinding()) continue;
    const OldEntry entry = EntryFor(site);
    const auto [line, fresh] = by_place.try_emplace(PlaceOf(entry), lines.size());
    fresh ? lines.push_back(entry) : AddEntry(lines[line->second], entry);
    (fresh ? sites_of_lines.emplace_back() : sites_of_lines[line->second]).push_back(&site);
  }
  for (const Match& match : MatchSites(KeysOf(sites_, 1), KeysOf(lines, 2))) {
    OldEntry before, now;
    for (const size_t number : match.before) AddEntry(before, sites_[number]);
    for (const size_t number : match.after) AddEntry(now, lines[number]);
    Standing standing = StandingOf(now, match.before.empty() ? nullptr : &before);
    for (const size_t number : match.after) {
      for (Site* site : sites_of_lines[number]) site->standing = std::exchange(standing, {standing.type});
    }
  }
}

void Baseline::CompareErrors(Process& process) const {
  const auto place_of = [](const Error& error) {
    OldEntry entry;
    entry.type = error.type;
    entry.fingerprint = FingerprintOf(error.origin, error.kind->name);
    return PlaceOf(entry);
  };
  std::map<uint64_t, OldEntry> sums;
  for (const Error& error : process.errors) sums[place_of(error)].count += error.count;
  for (Error& error : std::exchange(process.errors, {})) {
    const auto before = errors_.find(place_of(error));
    error.standing = StandingOf(sums[place_of(error)], before == errors_.end() ? nullptr : &before->second);
    (error.standing.known() ? process.known_errors : process.errors).push_back(std::move(error));
  }
}

void Baseline::Compare(Process& process) const {
  CompareSites(process);
  CompareErrors(process);
}

}  // namespace cudaledger
