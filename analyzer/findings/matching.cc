// Matches by ID, and then aligns the lines of each fingerprint in the order of the source.
#include "analyzer/findings/matching.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <utility>

namespace cudaledger {
namespace {

// Aligning takes the product of the two sides' lengths. Past this, lines must be equal to match.
constexpr size_t kMostAligned = 64 * 64;

// The sites of one side that have one fingerprint and the same lines.
struct Place {
  const SiteKey* key = nullptr;
  std::vector<size_t> sites;
};
using Places = std::map<std::pair<std::vector<int>, std::string>, Place>;

// How strongly two places of one fingerprint look like one. An edit above them moves every line, so an
// equal line counts for less than an equal call or size.
int Resemblance(const SiteKey& before, const SiteKey& after) {
  if (before.api != after.api && before.lines != after.lines) return 0;
  const auto blamed = [](const SiteKey& key) { return key.lines.empty() ? 0 : key.lines.front(); };
  return 2 + (before.bytes_each == after.bytes_each ? 4 : 0) + (blamed(before) == blamed(after) ? 1 : 0) +
         (before.lines == after.lines ? 1 : 0);
}

void Join(Place& before, Place& after, std::vector<Match>& matches) {
  matches.push_back({Match::kFingerprint, std::exchange(before.sites, {}), std::exchange(after.sites, {})});
}

void Align(Places& before_places, Places& after_places, std::vector<Match>& matches) {
  std::vector<Place*> before, after;
  for (auto& [lines, place] : before_places) before.push_back(&place);
  for (auto& [lines, place] : after_places) after.push_back(&place);
  // best[i][j] is the score of the best alignment of the first i with the first j.
  std::vector best(before.size() + 1, std::vector<int>(after.size() + 1));
  for (size_t i = 0; i < before.size(); ++i) {
    for (size_t j = 0; j < after.size(); ++j) {
      best[i + 1][j + 1] = std::max(
          {best[i][j + 1], best[i + 1][j], best[i][j] + Resemblance(*before[i]->key, *after[j]->key)});
    }
  }
  for (size_t i = before.size(), j = after.size(); i != 0 && j != 0;) {
    if (best[i][j] == best[i - 1][j]) {
      --i;
    } else if (best[i][j] == best[i][j - 1]) {
      --j;
    } else {
      Join(*before[--i], *after[--j], matches);
    }
  }
  // Lines that changed places.
  for (Place* earlier : before) {
    for (Place* later : after) {
      if (!earlier->sites.empty() && !later->sites.empty() && earlier->key->api == later->key->api &&
          earlier->key->bytes_each == later->key->bytes_each) {
        Join(*earlier, *later, matches);
      }
    }
  }
}

void MatchPlaces(Places& before, Places& after, std::vector<Match>& matches) {
  if (before.size() * after.size() <= kMostAligned) {
    Align(before, after, matches);
  } else {
    // The order of so many stacks can only be trusted if none came or went.
    auto next = after.begin();
    for (auto& [lines, place] : before) {
      const auto same = before.size() == after.size() ? next++ : after.find(lines);
      if (same != after.end()) Join(place, same->second, matches);
    }
  }
  for (auto& [lines, place] : before) {
    if (!place.sites.empty()) matches.push_back({Match::kNothing, std::move(place.sites), {}});
  }
  for (auto& [lines, place] : after) {
    if (!place.sites.empty()) matches.push_back({Match::kNothing, {}, std::move(place.sites)});
  }
}

}  // namespace

SiteKey KeyOf(const Site& site) {
  const Origin& origin = site.origin;
  SiteKey key;
  key.id = site.id;
  key.fingerprint = origin.Blamed() == nullptr || origin.Blamed()->function.empty() ? 0 : site.fingerprint;
  key.device = site.device;
  key.reclaimed = site.status == Status::kReclaimed;
  key.api = origin.api;
  key.bytes_each = site.totals.bytes / std::max<uint64_t>(site.totals.count, 1);
  std::set<uint64_t> builds;
  for (const Frame* frame : origin.frames) builds.insert(frame->binary->build_hash());
  for (const uint64_t build : builds) key.builds = format::Mix(key.builds, build);
  // A script can be edited with no change to any build.
  if (origin.python_frames != nullptr) key.builds = 0;
  for (const Frame* frame : std::span(origin.frames).subspan(origin.blame)) {
    if (FoldedAs(*frame).empty() && !frame->function.empty()) key.lines.push_back(frame->line);
  }
  return key;
}

std::vector<Match> MatchSites(const std::vector<SiteKey>& before, const std::vector<SiteKey>& after) {
  using Group = std::tuple<uint64_t, int, bool>;
  std::map<Group, Match> by_id;
  std::array<std::set<uint64_t>, 2> builds;
  const std::array sides{&before, &after};
  for (const size_t side : {0U, 1U}) {
    for (size_t number = 0; const SiteKey& key : *sides[side]) {
      Match& match = by_id[{key.id, key.device, key.reclaimed}];
      (side == 0 ? match.before : match.after).push_back(number++);
      if (key.builds != 0) builds[side].insert(key.builds);
    }
  }

  std::vector<Match> matches;
  std::map<Group, std::array<Places, 2>> by_fingerprint;
  for (auto& [group, match] : by_id) {
    const size_t side = match.before.empty() ? 1 : 0;
    const std::vector<size_t>& sites = side == 0 ? match.before : match.after;
    const SiteKey& key = (*sides[side])[sites.front()];
    if (side == 0 && !match.after.empty()) match.by = Match::kId;
    // If the other side ran the same builds, this site would have had the same ID there.
    if (match.by == Match::kId || key.fingerprint == 0 || builds[1 - side].contains(key.builds)) {
      matches.push_back(std::move(match));
      continue;
    }
    Place& place = by_fingerprint[{key.fingerprint, key.device, key.reclaimed}][side][{key.lines, key.api}];
    place.key = &key;
    place.sites.insert(place.sites.end(), sites.begin(), sites.end());
  }
  for (auto& [group, places] : by_fingerprint) MatchPlaces(places[0], places[1], matches);
  return matches;
}

}  // namespace cudaledger
