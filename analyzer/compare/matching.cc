// Matches by ID; then, within a fingerprint, by the text of the lines; and aligns the rest in source order.
#include "analyzer/compare/matching.h"

#include <array>
#include <tuple>
#include <utility>

#include "analyzer/attribution/stack_hashes.h"

namespace cudaledger::analyzer {
namespace {

// Aligning takes the product of the two sides' lengths.
constexpr size_t kMaxAligned = size_t{512} * 512;

// The sites of one side that have one fingerprint and the same lines.
struct Place {
  bool AllFound() const { return !found.empty() && std::ranges::count(found, false) == 0; }
  uint64_t BytesEach() const { return bytes / std::max<uint64_t>(count, 1); }

  const SiteKey* key = nullptr;
  std::vector<size_t> sites;
  uint64_t count = 0;
  uint64_t bytes = 0;
  std::vector<int64_t> lines;
  // On the earlier side: which of `lines` were looked up in the later source, and the worst result of that.
  std::vector<bool> found;
  FoundLine::How how = FoundLine::kSure;
};
using Places = std::map<std::pair<std::vector<int64_t>, std::string>, Place>;

// Gives an earlier place the numbers that its lines have in the files of a later one.
void FindLines(Place& before, const SiteKey& after) {
  if (before.lines.size() != after.path.size()) return;
  before.found.resize(before.lines.size());
  for (size_t i = 0; i < before.lines.size(); ++i) {
    const uint64_t hash = before.key->path[i].line_hash;
    if (hash == 0 || after.path[i].source == nullptr) continue;
    const FoundLine now = after.path[i].source->Find(hash, static_cast<int>(before.lines[i]));
    before.lines[i] = now.line;
    before.found[i] = true;
    before.how = std::min(before.how, now.how);
  }
}

// What has been released leaves no size.
bool SizesDiffer(const Place& before, const Place& after) {
  return before.count != 0 && after.count != 0 && before.BytesEach() != after.BytesEach();
}

// How strongly two places of one fingerprint look like one; 0 if they are not.
int Resemblance(const Place& before, const Place& after) {
  for (size_t i = 0; i < before.found.size(); ++i) {
    if (before.found[i] && (i >= after.lines.size() || before.lines[i] != after.lines[i])) return 0;
  }
  const bool same_lines = before.lines == after.lines;
  if (before.key->api != after.key->api && !same_lines) return 0;
  // A guess may show a leak as larger, but must not excuse one of another size.
  const bool guess = !same_lines || before.how == FoundLine::kEdited;
  if (guess && SizesDiffer(before, after) && after.count <= before.count && after.bytes <= before.bytes)
    return 0;
  // An edit above moves every line, so an equal line counts for less than an equal size. But it counts for
  // more than the size that a release has hidden: that is the leak, fixed.
  constexpr int kCall = 4, kSize = 11, kHiddenSize = 5, kLine = 7;
  const bool one_released = (before.count == 0) != (after.count == 0);
  const auto equal_lines = std::ranges::mismatch(before.lines, after.lines).in1 - before.lines.begin();
  // Code that has kept its offsets was only moved, by comments or blank lines.
  const bool same_code =
      std::ranges::equal(before.key->path, after.key->path, [](const PathStep& one, const PathStep& other) {
        return one.offset != 0 && one.offset == other.offset;
      });
  const int size = one_released ? kHiddenSize : SizesDiffer(before, after) ? 0 : kSize;
  return kCall + size + kLine * static_cast<int>(same_code ? std::ssize(before.lines) : equal_lines);
}

void Join(Place& before, Place& after, std::vector<Match>& matches) {
  const bool certain =
      before.lines == after.lines && before.how == FoundLine::kSure &&
      (before.AllFound() || (before.key->api == after.key->api && !SizesDiffer(before, after)));
  matches.push_back(
      {MatchedBy::kFingerprint, std::exchange(before.sites, {}), std::exchange(after.sites, {}), !certain});
}

void Align(const std::vector<Place*>& before, const std::vector<Place*>& after, std::vector<Match>& matches) {
  // best[i][j] is the score of the best alignment of the first i with the first j.
  std::vector best(before.size() + 1, std::vector<int>(after.size() + 1));
  for (size_t i = 0; i < before.size(); ++i) {
    for (size_t j = 0; j < after.size(); ++j) {
      best[i + 1][j + 1] =
          std::max({best[i][j + 1], best[i + 1][j], best[i][j] + Resemblance(*before[i], *after[j])});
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
      if (!earlier->sites.empty() && !later->sites.empty() && (earlier->count == 0) == (later->count == 0) &&
          !SizesDiffer(*earlier, *later) && Resemblance(*earlier, *later) != 0) {
        Join(*earlier, *later, matches);
      }
    }
  }
}

std::vector<Place*> Unmatched(Places& places) {
  std::vector<Place*> unmatched;
  for (auto& [lines, place] : places) {
    if (!place.sites.empty()) unmatched.push_back(&place);
  }
  return unmatched;
}

void MatchPlaces(Places& before, Places& after, std::vector<Match>& matches) {
  const auto join_same_lines = [&](Place& place) {
    const auto same = after.find({place.lines, place.key->api});
    if (same != after.end() && !same->second.sites.empty() && Resemblance(place, same->second) != 0)
      Join(place, same->second, matches);
  };
  for (auto& [lines, place] : before) {
    if (!after.empty()) FindLines(place, *after.begin()->second.key);
    if (place.AllFound() && place.how == FoundLine::kSure) join_same_lines(place);
  }
  const std::vector<Place*> earlier = Unmatched(before), later = Unmatched(after);
  if (earlier.size() * later.size() <= kMaxAligned) {
    Align(earlier, later, matches);
  } else {
    // The order of so many stacks can only be trusted if none came or went.
    for (size_t i = 0; i < earlier.size(); ++i) {
      if (earlier.size() != later.size()) {
        join_same_lines(*earlier[i]);
      } else if (Resemblance(*earlier[i], *later[i]) != 0) {
        Join(*earlier[i], *later[i], matches);
      }
    }
  }
  for (Place* place : Unmatched(before))
    matches.push_back({MatchedBy::kNothing, std::move(place->sites), {}});
  for (Place* place : Unmatched(after)) matches.push_back({MatchedBy::kNothing, {}, std::move(place->sites)});
}

}  // namespace

PathStep StepAt(std::string_view function, std::string_view file, int line, std::string_view module,
                uint64_t offset) {
  PathStep step;
  step.named = !function.empty();
  step.name = step.named ? MixFunction(0, function, file) : format::MixText(0, FileName(module));
  step.offset = offset;
  step.position = line != 0 ? line : static_cast<int64_t>(offset);
  return step;
}

std::vector<PathStep> StepsOf(const AttributedStack& stack) {
  std::vector<PathStep> steps;
  for (const size_t number : CallPath(stack)) {
    const Frame& frame = *stack.frames[number];
    if (IsGeneratedCode(frame)) continue;
    PathStep& step =
        steps.emplace_back(StepAt(frame.function, frame.file, frame.line, frame.module->path, frame.offset));
    step.source = stack.sources->HashesOf(frame);
    step.line_hash = stack.sources->HashOf(frame);
  }
  return steps;
}

SiteKey KeyOf(const Site& site) {
  const AttributedStack& stack = site.stack;
  SiteKey key;
  key.id = site.id;
  if (stack.Blamed() != nullptr && !stack.Blamed()->function.empty()) key.fingerprint = site.fingerprint;
  key.device = site.device;
  key.reclaimed = site.status == Status::kReclaimed;
  key.api = stack.api;
  key.path = StepsOf(stack);
  // An estimate is never the same twice.
  if (!site.kind->Is(kSampled))
    std::tie(key.count, key.bytes) = std::tie(site.totals.count, site.totals.bytes);
  std::set<uint64_t> builds;
  for (const Frame* frame : stack.frames) builds.insert(frame->module->build_hash);
  for (const uint64_t build : builds) key.builds = format::Mix(key.builds, build);
  // A script can be edited with no change to any build.
  if (stack.python_frames != nullptr) key.builds = 0;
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
    if (side == 0 && !match.after.empty()) match.by = MatchedBy::kId;
    // If the other side ran the same builds, this site would have had the same ID there.
    if (match.by == MatchedBy::kId || key.fingerprint == 0 || builds[1 - side].contains(key.builds)) {
      matches.push_back(std::move(match));
      continue;
    }
    // A fingerprint leaves out the functions of an installed package, which a call path may have.
    uint64_t functions = key.fingerprint;
    std::vector<int64_t> lines;
    for (const PathStep& step : key.path) {
      if (step.named) functions = format::Mix(functions, step.name);
      lines.push_back(step.position);
    }
    Place& place = by_fingerprint[{functions, key.device, key.reclaimed}][side][{lines, key.api}];
    place.key = &key;
    place.lines = std::move(lines);
    for (const size_t number : sites) {
      place.sites.push_back(number);
      place.count += (*sides[side])[number].count;
      place.bytes += (*sides[side])[number].bytes;
    }
  }
  for (auto& [group, places] : by_fingerprint) MatchPlaces(places[0], places[1], matches);
  return matches;
}

}  // namespace cudaledger::analyzer
