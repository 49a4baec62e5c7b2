// Judges each site, then the sums of those that do not grow by themselves.
#include "analyzer/growth/site_growth.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "analyzer/attribution/stack_hashes.h"
#include "analyzer/attribution/stack_reader.h"
#include "analyzer/growth/line_growth.h"

namespace cudaledger::analyzer {
namespace {

// Loading a large package can take minutes on a network's disk, and fills the heap steadily.
bool MayBeImporting(const Site& site, const Run& run) {
  return site.kind->Is(kSampled) && run.duration < kClearShare * kMaxStartUpSeconds &&
         IsInsideImport(site.stack);
}

bool CannotBeLeak(const Site& site, const Run& run) {
  return site.held_by.is_fixed || MayBeImporting(site, run);
}

bool Reallocates(const Site& site) { return site.stack.hooked_api == "realloc"; }

// The interpreter's shutdown can take seconds, more so beside the search for holders. A line of Python has
// not gone quiet then: it cannot run any more, unless the program starts Python again.
Run RunOfSites(std::span<Site* const> sites, Run run) {
  const auto ends_with_python = [&](const Site* site) {
    const auto none_later = [&](const std::vector<Gain>& made) {
      return made.empty() || made.back().seconds < run.python_end + kMomentSeconds;
    };
    return none_later(site->ages.live) && none_later(site->ages.last_releases) &&
           std::ranges::any_of(site->stack.frames, [](const Frame* frame) { return IsPython(*frame); });
  };
  if (run.python_end < run.duration && std::ranges::all_of(sites, ends_with_python)) {
    run.duration = run.python_end;
    run.period.end = std::min(run.period.end, run.python_end);
  }
  return run;
}

// A site's last releases are lifetimes like any other, unless they were the final clean-up.
void PrepareAges(Ages& ages, const Run& run) {
  if (ages.last_releases.empty() || !run.IsInShutdown(ages.last_releases_at)) {
    if (ages.last_releases_life >= kPatience * ages.longest_life) ages.doubled_at = ages.last_releases_at;
    ages.longest_life = std::max(ages.longest_life, ages.last_releases_life);
    ages.last_releases.clear();
  }
}

class SiteDetector {
 public:
  SiteDetector(const History& history, const Run& run, bool has_lifetimes, std::vector<Site>& sites)
      : history_(history), run_(run), has_lifetimes_(has_lifetimes), sites_(sites) {
    for (Site& site : sites) {
      Site* const only = &site;
      PrepareAges(site.ages, RunOfSites({&only, 1}, run));
      double& longest = longest_lives_[{site.stack.line_key, site.kind}];
      longest = std::max(longest, site.ages.longest_life);
    }
  }

  void CheckEach() {
    for (Site& site : sites_) {
      Site* const only = &site;
      site.growth = CannotBeLeak(site, run_) ? Growth{Trend::kFlat} : Check({&only, 1}, Growth::kSite);
    }
  }

  void CheckSums(Growth::Basis basis) {
    absl::flat_hash_map<std::tuple<LineKey, const KindInfo*, std::string>, std::vector<Site*>> sums;
    for (Site& site : sites_) {
      // Libraries load each kernel once, at whichever stack first needs it.
      const bool loaded_once =
          site.kind->Is(kRuntimeKeeps) && !site.held_by.empty() && site.totals.made < kMinMoments;
      const bool may_have_moved =
          basis == Growth::kLine && Reallocates(site) && site.growth.evidence.source != Evidence::kAges;
      if ((site.growth.growing() && !may_have_moved) || loaded_once || CannotBeLeak(site, run_)) continue;
      if (site.own_use == nullptr && (basis != Growth::kLibrary || !site.held_by.empty()))
        sums[{SumKey(site, basis), site.kind, site.held_by.name}].push_back(&site);
    }
    for (const auto& [key, members] : sums) {
      if (members.size() < 2) continue;
      if (const Growth sum = Check(members, basis); sum.growing()) ShareOut(sum, members);
    }
  }

 private:
  Growth Check(std::span<Site* const> members, Growth::Basis basis) {
    SiteGroup group{members, basis};
    for (const Site* site : members)
      group.longest_life = std::max(group.longest_life, longest_lives_[{site->stack.line_key, site->kind}]);
    const Growth growth = GrowthOf(group, history_, RunOfSites(members, run_), has_lifetimes_);
    return growth.verdict >= Trend::kRose && OnlyReplaces(members, growth) ? Growth{Trend::kFlat} : growth;
  }

  // What the sites of one kind held that have only been emptied since the start-up.
  const TimeSeries& Draining(const KindInfo* kind) {
    const auto [known, fresh] = draining_.try_emplace(kind);
    for (const Site& site : fresh ? sites_ : std::span<Site>()) {
      if (site.kind != kind || !site.ages.has_released) continue;
      SiteSeries held;
      held.Add(site, history_);
      const auto late =
          std::span(held.count.mean)
              .subspan(std::min(BucketAt(run_.period.start_up_end) + 1, held.count.mean.size()));
      if (std::ranges::is_sorted(late, std::greater())) AddTo(known->second, held.count);
    }
    return known->second;
  }

  // A full cache gains an old entry whenever a key stays hot. And when its entries are replaced from another
  // line, that line gains what the first one loses. In both cases the number of handles stands still.
  bool OnlyReplaces(std::span<Site* const> members, const Growth& growth) {
    const Evidence& rise = growth.evidence;
    if (rise.source == Evidence::kSize || members.front()->kind->Is(kSampled)) return false;
    SiteSeries held;
    for (const Site* site : members) held.Add(*site, history_);
    const size_t middle = BucketAt((rise.first_seconds + rise.last_seconds) / 2);
    const size_t first = growth.growing() ? middle : BucketAt(rise.first_seconds);
    const size_t end = BucketAt(rise.last_seconds) + 2;
    if (held.count.mean.empty() || first == 0 || first + 1 >= history_.buckets) return false;
    const double least = kClearShare * (growth.growing() ? kClearShare : 1) * rise.count;
    if (members.front()->ages.has_released && Range(held.count, first - 1, end) < least) return true;
    const double gained = Rise(held.count, first - 1, end);
    AddTo(held.count, Draining(members.front()->kind));
    return Range(held.count, first - 1, end) < kClearShare * gained;
  }

  size_t BucketAt(double seconds) const {
    return static_cast<size_t>(std::min(seconds / run_.bucket_seconds, 1e3));
  }

  // What a member held more at the end of a rise than before it.
  Gain GainOf(const Site& site, const Growth& sum) const {
    Gain gain;
    if (sum.evidence.source == Evidence::kAges) {
      for (const Gain& each : OverdueOf(site, sum.evidence.longest_life.value_or(0), run_.period.end)) {
        if (each.seconds >= sum.evidence.first_seconds)
          gain = {0, gain.count + each.count, gain.bytes + each.bytes};
      }
      return gain;
    }
    // A block that is reallocated moves between lines, so the whole of the later half counts.
    SiteSeries held;
    held.Add(site, history_);
    for (size_t bucket = (sum.first + sum.end) / 2; bucket < sum.end; ++bucket) {
      gain.count += std::fmax(ValueAt(held.count, bucket) - ValueAt(held.count, sum.first), 0);
      gain.bytes += std::fmax(ValueAt(held.bytes, bucket) - ValueAt(held.bytes, sum.first), 0);
    }
    return gain;
  }

  // Those that gained are part of the growth, and so are small ones that gained before it was clear. What
  // start-up allocated through the same line is not.
  void ShareOut(const Growth& sum, std::span<Site* const> members) const {
    std::vector<Gain> gains;
    Gain total;
    Totals largest;
    for (const Site* site : members) {
      const Gain& gain = gains.emplace_back(GainOf(*site, sum));
      total = {0, total.count + gain.count, total.bytes + gain.bytes};
      if (gain.count + gain.bytes == 0) continue;
      largest.count = std::max(largest.count, site->totals.count);
      largest.bytes = std::max(largest.bytes, site->totals.bytes);
    }
    for (size_t i = 0; i < members.size(); ++i) {
      const Totals& own = members[i]->totals;
      const bool alike = sum.basis == Growth::kLine && own.count != 0 && own.count <= largest.count &&
                         own.bytes <= largest.bytes;
      if (gains[i].count + gains[i].bytes == 0 && !alike) continue;
      const double of_count = total.count > 0 ? gains[i].count / total.count : 0;
      const double of_bytes = total.bytes > 0 ? gains[i].bytes / total.bytes : of_count;
      Growth& growth = members[i]->growth = sum;
      for (double* part : {&growth.count_per_second, &growth.owned_per_second, &growth.owned_host_per_second,
                           &growth.evidence.count})
        *part *= of_count;
      for (double* part : {&growth.bytes_per_second, &growth.evidence.bytes}) *part *= of_bytes;
      if (std::optional<Gain>& earlier = growth.evidence.lead_in)
        earlier = {earlier->seconds, earlier->count * of_count, earlier->bytes * of_bytes};
      growth.count_reached =
          static_cast<uint64_t>(std::round(static_cast<double>(sum.count_reached) * of_count));
      growth.bytes_reached = static_cast<uint64_t>(static_cast<double>(sum.bytes_reached) * of_bytes);
    }
  }

  const History& history_;
  const Run& run_;
  const bool has_lifetimes_;
  std::span<Site> sites_;
  absl::flat_hash_map<std::pair<LineKey, const KindInfo*>, double> longest_lives_;
  std::map<const KindInfo*, TimeSeries> draining_;
};

// A history counts samples, not allocations. And memory that is never written to is not resident.
void FinishHeapGrowth(Growth& growth, const History& history) {
  growth.count_per_second = growth.evidence.count = 0;
  if (growth.evidence.lead_in) growth.evidence.lead_in->count = 0;
  growth.count_reached = 0;
  // Over the later half, since a context may still have been opening in the first.
  const size_t middle = (growth.first + growth.end) / 2;
  const double gained = growth.bytes_per_second * Seconds((growth.end - middle) * history.bucket_us);
  growth.untouched = growth.growing() && !history.resident.mean.empty() &&
                     Rise(history.resident, middle, growth.end) < kClearShare * gained / 2;
}

}  // namespace

LineKey SumKey(const Site& site, Growth::Basis basis) {
  enum Sum : uint8_t { kWholeLibrary = 2, kReallocs, kThreads };
  const auto of_library = [&](Sum sum) { return LineKey{format::MixText(sum, site.held_by.name)}; };
  if (basis == Growth::kLibrary) return of_library(kWholeLibrary);
  // A block moves to whichever line reallocated it last.
  if (basis == Growth::kLine && Reallocates(site)) return of_library(kReallocs);
  const Frame* frame = site.stack.Blamed();
  // A library's own threads have no line of the user's that would gather what they allocate.
  if (site.kind->Is(kSampled) && frame != nullptr && !IsPython(*frame) && !frame->IsUserCode())
    return of_library(kThreads);
  // A frame without a name may be shared by several lines, but if their sum grows, that is growth too.
  if (basis == Growth::kLine && frame != nullptr && frame->line == 0 && frame->function.empty())
    return AddressKeyOf(*frame);
  return site.stack.line_key;
}

void DetectSiteGrowth(const Ledger& ledger, const History& history, const Run& run, Process& process) {
  for (Site& site : process.sites) {
    std::ranges::sort(site.ages.live, {}, &Gain::seconds);
    std::ranges::sort(site.ages.last_releases, {}, &Gain::seconds);
  }
  if (!run.too_short) {
    SiteDetector detector(history, run, !ledger.MetadataOf(format::kMetadataLifetimes).empty(),
                          process.sites);
    detector.CheckEach();
    detector.CheckSums(Growth::kLine);
    detector.CheckSums(Growth::kLibrary);
  }
  BlameFailures(history, run, process);
  for (Site& site : process.sites) {
    if (site.kind->Is(kSampled)) FinishHeapGrowth(site.growth, history);
    site.ages = {};
  }
  std::erase_if(process.sites, [](const Site& site) {
    return site.status == Status::kReleased && site.growth.verdict < Trend::kRose;
  });
}

}  // namespace cudaledger::analyzer
