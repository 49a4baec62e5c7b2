// Tries the handles' ages, the history of their number, and the history of their size, in that order.
#include "analyzer/growth/line_growth.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analyzer/attribution/block_stacks.h"

namespace cudaledger::analyzer {
namespace {

bool ReleasedBeforeCleanUp(const Site& site) {
  if (site.ages.last_releases.empty() || site.kind->Is(kSampled)) return site.ages.has_released;
  auto earlier = static_cast<double>(site.totals.made - site.totals.count);
  for (const Gain& gain : site.ages.last_releases) earlier -= gain.count;
  return earlier >= 1;
}

class Detector {
 public:
  Detector(const SiteGroup& group, const History& history, const Run& run)
      : group_(group), first_(*group.sites.front()), history_(history), run_(run) {
    for (const Site* site : group.sites) {
      has_released_ |= site->ages.has_released;
      owns_ |= !site->owned_records.empty() || !site->owned_host_records.empty();
      if (!site->ages.last_releases.empty())
        run_.period.end = std::min(run_.period.end, site->ages.last_releases_at);
    }
    minimum_.steady = group.basis != Growth::kSite;
    if (first_.kind->Is(kSampled)) {
      // Its estimates are half as likely to be warm-up, since imports are left out.
      minimum_ = {HUGE_VAL, kMinKeptBytes / 2, minimum_.steady};
    } else if (!first_.held_by.empty()) {
      // Each entry of a cache has one from each of several stacks.
      const double count = first_.kind->Is(kDescriptor)
                               ? kMinKeptDescriptors * static_cast<double>(group.sites.size())
                               : kMinKeptHandles;
      minimum_ = {count, kMinKeptBytes, minimum_.steady};
    }
  }

  Growth Detect(bool has_lifetimes) {
    const bool ages_known = has_lifetimes || !has_released_;
    Growth growth = ages_known ? ByAges() : Growth{Trend::kTooShort};
    const auto take_if_graver = [&](const Growth& other) {
      if (other.verdict > growth.verdict) growth = other;
    };
    if (!growth.growing() && has_released_) {
      const Growth level = ByLevel();
      if (!ages_known || (level.growing() && LifetimesLengthen(level.evidence))) {
        take_if_graver(level);
      } else if (level.verdict >= Trend::kRose) {
        take_if_graver(AfterLongLife(level));
      }
    }
    if (!growth.growing() && (has_released_ || owns_)) {
      for (const auto total : {&SiteSeries::bytes, &SiteSeries::owned, &SiteSeries::owned_host})
        take_if_graver(BySize(total));
    }
    // What was made once and released at exit was just a buffer in use.
    const bool gone =
        std::ranges::all_of(group_.sites, [](const Site* site) { return site->ages.live.empty(); });
    if (growth.verdict == Trend::kTooShort && gone) return {Trend::kFlat};
    if (growth.rose() && gone && !(run_.exited && growth.evidence.repeated)) return {Trend::kFlat};
    // A library's lazy start-up may come late, and on a busy machine one call of it spans several moments.
    const bool once = !growth.evidence.repeated ||
                      growth.evidence.last_seconds - growth.evidence.first_seconds < kMinStartUpSeconds;
    if (growth.rose() && once && IsKeptForLibrarysOwnUse(first_)) return {Trend::kFlat};
    // A first step makes gradients and the optimizer's state, however late it comes.
    if (growth.rose() && first_.kind->pool != nullptr &&
        growth.evidence.last_seconds < run_.pools_warm + kMomentSeconds)
      return {Trend::kFlat};
    if (growth.growing()) {
      growth.count_reached = static_cast<uint64_t>(Reached(&SiteSeries::count));
      growth.bytes_reached = static_cast<uint64_t>(Reached(&SiteSeries::bytes));
    }
    return growth;
  }

 private:
  const SiteSeries& series() {
    if (!series_) {
      series_.emplace();
      for (const Site* site : group_.sites) series_->Add(*site, history_);
    }
    return *series_;
  }

  // About what was held when the work ended. Without a series, only the handles themselves tell.
  double Reached(TimeSeries SiteSeries::*total) {
    const TimeSeries& values = series().*total;
    double held = 0;
    for (const Site* site : group_.sites) {
      if (total == &SiteSeries::owned_host) held += static_cast<double>(site->totals.owned_host_bytes);
      if (total == &SiteSeries::bytes) held += static_cast<double>(site->totals.owned_bytes);
      for (const auto* gains : {&site->ages.live, &site->ages.last_releases}) {
        for (const Gain& gain : *gains)
          held += total == &SiteSeries::count ? gain.count : total == &SiteSeries::bytes ? gain.bytes : 0;
      }
    }
    const auto last = static_cast<size_t>(run_.period.end / run_.bucket_seconds);
    for (size_t bucket = last - std::min<size_t>(last, 2); bucket < std::min(last + 1, values.mean.size());
         ++bucket)
      held = std::fmax(held, values.mean[bucket]);
    return std::min(held, 1e18);
  }

  double PerHandle(TimeSeries SiteSeries::*total) {
    return Reached(total) / std::max(Reached(&SiteSeries::count), 1.0);
  }

  Growth Convert(const Judgement& judgement, Evidence::Source source) const {
    const Trend trend = TrendOf(judgement, run_);
    Growth growth{judgement.verdict, group_.basis, judgement.evidence};
    growth.evidence.source = source;
    growth.evidence.exact = source == Evidence::kAges;
    growth.first = trend.first;
    growth.end = trend.end;
    return growth;
  }

  // Each further handle owns as much as the others do.
  void SetRates(Growth& growth, double count_per_second, double bytes_per_second) {
    if (!growth.growing()) return;
    growth.count_per_second = count_per_second;
    growth.bytes_per_second = bytes_per_second;
    if (!owns_) return;
    growth.owned_per_second = count_per_second * PerHandle(&SiteSeries::owned);
    growth.owned_host_per_second = count_per_second * PerHandle(&SiteSeries::owned_host);
  }

  Growth ByAges() {
    std::vector<Gain> overdue;
    double longest = 0;
    bool cleaned_up = false;
    bool released_earlier = false;
    for (const Site* site : group_.sites) {
      const double life = site->totals.made < kMinMoments ? group_.longest_life : site->ages.longest_life;
      std::ranges::copy(OverdueOf(*site, life, run_.period.end), std::back_inserter(overdue));
      longest = std::max(longest, life);
      cleaned_up |= !site->ages.last_releases.empty();
      released_earlier |= ReleasedBeforeCleanUp(*site);
    }
    if (group_.sites.size() > 1) std::ranges::sort(overdue, {}, &Gain::seconds);
    if (const double bytes_each = owns_ ? PerHandle(&SiteSeries::bytes) : 0; bytes_each > 0) {
      for (Gain& gain : overdue) gain.bytes = gain.count * bytes_each;
    }
    Judgement judgement =
        JudgeGains(overdue, {run_.period.start_up_end, run_.period.end - kPatience * longest}, minimum_);
    judgement.end = run_.period.end;
    Growth growth = Convert(judgement, Evidence::kAges);
    if (growth.growing()) AddLeadIn(overdue, growth.evidence);
    growth.evidence.cleaned_up = cleaned_up;
    growth.evidence.exact = !cleaned_up;
    if (released_earlier) growth.evidence.longest_life = longest;
    SetRates(growth, judgement.per_second.count, judgement.per_second.bytes);
    return growth;
  }

  Growth ByLevel() {
    const bool of_heap = first_.kind->Is(kSampled);
    const double bytes_each = PerHandle(&SiteSeries::bytes);
    const double least =
        of_heap ? minimum_.bytes
                : std::min(minimum_.count, bytes_each > 0 ? minimum_.bytes / bytes_each : HUGE_VAL);
    const Judgement judgement =
        JudgeSeries(of_heap ? series().bytes : series().count, run_, {HUGE_VAL, least, minimum_.steady});
    Growth growth = Convert(judgement, Evidence::kLevel);
    const double per_unit = of_heap ? 1 : bytes_each;
    growth.evidence.count = of_heap ? 0 : judgement.evidence.bytes;
    growth.evidence.bytes *= per_unit;
    SetRates(growth, of_heap ? 0 : judgement.per_second.bytes, judgement.per_second.bytes * per_unit);
    return growth;
  }

  // In a backlog, each handle waits longer than the one before, so none is ever overdue. Nor is any after a
  // single very old one has been released. A load that merely rises keeps its lifetimes.
  bool LifetimesLengthen(const Evidence& rise) const {
    const double length = rise.last_seconds - rise.first_seconds;
    return std::ranges::any_of(group_.sites, [&](const Site* site) {
      const Ages& ages = site->ages;
      if (ages.longest_life <= kMomentSeconds || ages.doubled_at < rise.first_seconds + kClearShare * length)
        return false;
      // One stall or one slow request lengthens a lifetime too, but leaves the live handles young.
      if (ages.live.empty()) return ages.longest_life >= kClearShare * length;
      return run_.period.end - ages.live[ages.live.size() / 2].seconds >= kClearShare * ages.longest_life;
    });
  }

  // A handle that lived for much of the run, as any does across a long pause, keeps those after it from being
  // overdue. If their number went on rising, that may be a leak or a rising load, so it is not called flat.
  Growth AfterLongLife(const Growth& level) const {
    Growth growth{Trend::kRose, level.basis, level.evidence};
    Evidence& rise = growth.evidence;
    for (const Site* site : group_.sites) {
      const Ages& ages = site->ages;
      if (ages.longest_life >= kClearShare * run_.period.end && ages.doubled_at < rise.last_seconds)
        rise.longest_life = std::max(rise.longest_life.value_or(0), ages.longest_life);
    }
    rise.too_young = true;
    return rise.repeated && rise.longest_life ? growth : Growth();
  }

  // For a buffer that is replaced by ever larger ones, or a handle that owns more and more.
  Growth BySize(TimeSeries SiteSeries::*total) {
    // A tensor's size follows that of the input, unless it is made by appending to the one before. Libraries
    // also append to nothing, as for a new cache of keys and values.
    const Concatenation joined =
        first_.kind->pool == nullptr ? Concatenation::kByUser : ConcatenationOf(first_.stack, *first_.kind);
    if (joined == Concatenation::kNone || (series().*total).mean.empty()) return {};
    const TimeSeries size = series().PerHandle(series().*total);
    const double count = std::max(ValueAt(series().count, run_.work_end - 1), 1.0);
    const double least = total == &SiteSeries::owned_host ? kMinKeptBytes / 2
                         : total == &SiteSeries::owned    ? kMinKeptHandles
                                                          : minimum_.bytes;
    // Where handles of mixed sizes come and go, their mean wanders. One buffer may overlap with its
    // successor.
    const bool mixed = has_released_ && Highest(series().count) > 2;
    const double noise = mixed ? Highest(size) / 2 : 0;
    Judgement judgement =
        JudgeSeries(size, run_, {HUGE_VAL, std::max(least / count, noise), minimum_.steady || mixed});
    if (judgement.verdict < Trend::kRose) return {};
    if (joined == Concatenation::kInLibrary) judgement = {Trend::kRose, judgement.evidence};
    Growth growth = Convert(judgement, Evidence::kSize);
    // The mean also rises when the small ones go.
    const auto bucket_at = [&](double seconds) { return static_cast<size_t>(seconds / run_.bucket_seconds); };
    const size_t first = std::max<size_t>(bucket_at(growth.evidence.first_seconds), 1) - 1;
    if (mixed && !(Rise(series().*total, first, bucket_at(growth.evidence.last_seconds) + 1) > 0)) return {};
    (total == &SiteSeries::bytes   ? growth.bytes_per_second
     : total == &SiteSeries::owned ? growth.owned_per_second
                                   : growth.owned_host_per_second) = judgement.per_second.bytes * count;
    growth.evidence.bytes *= count;
    if (total == &SiteSeries::owned) growth.evidence.count = std::exchange(growth.evidence.bytes, 0);
    return growth;
  }

  const SiteGroup& group_;
  const Site& first_;
  const History& history_;
  Run run_;
  Minimum minimum_;
  bool has_released_ = false;
  bool owns_ = false;
  std::optional<SiteSeries> series_;
};

}  // namespace

std::vector<Gain> OverdueOf(const Site& site, double longest_life, double end) {
  std::vector<Gain> overdue;
  std::ranges::merge(site.ages.live, site.ages.last_releases, std::back_inserter(overdue), {}, &Gain::seconds,
                     &Gain::seconds);
  // A handle may be newer than the latest sample.
  if (longest_life > 0)
    std::erase_if(overdue, [&](const Gain& gain) { return end - gain.seconds < kPatience * longest_life; });
  return overdue;
}

Growth GrowthOf(const SiteGroup& group, const History& history, const Run& run, bool has_lifetimes) {
  return Detector(group, history, run).Detect(has_lifetimes);
}

}  // namespace cudaledger::analyzer
