// Judges each site, then the sums of those that do not grow by themselves.
#include "analyzer/growth/site_growth.h"

#include <fmt/core.h>

#include <cmath>
#include <tuple>

#include "analyzer/attribution/stack_hashes.h"
#include "analyzer/attribution/stack_reader.h"

namespace cudaledger::analyzer {
namespace {

constexpr TimeSeries SiteSeries::*kMeasures[] = {&SiteSeries::count, &SiteSeries::bytes, &SiteSeries::owned,
                                                 &SiteSeries::owned_host};

struct LeastRise {
  double handles;
  double bytes;
};

// A sum needs more evidence than one site, since a program that is still starting adds a little at many
// places. So does what is kept on purpose, which warms up. Code is loaded when first used, a piece at each
// stack.
LeastRise LeastRiseOf(const Site& site, Growth::Basis basis) {
  constexpr double kMiB = 1 << 20;
  if (site.held_by.empty()) return basis == Growth::kSite ? LeastRise{3, 1} : LeastRise{8, 1};
  if (site.kind->Is(kRuntimeKeeps)) return {basis == Growth::kSite ? 32.0 : 256.0, 16 * kMiB};
  return basis == Growth::kLibrary ? LeastRise{32, 256 * kMiB} : LeastRise{8, 32 * kMiB};
}

// Loading a large package takes seconds, or a minute on a network's disk, and fills the heap steadily.
bool MayBeStartUp(const Site& site, const History& history) {
  constexpr uint64_t kMaxImportsUs = 120'000'000;
  return site.kind->Is(kSampled) && history.buckets * history.bucket_us < kMaxImportsUs &&
         IsInsideImport(site.stack);
}

bool Reallocates(const Site& site) { return site.stack.hooked_api == "realloc"; }

struct Rising {
  TimeSeries SiteSeries::*measure;
  Trend trend;
};

// All the sites of one kind, and those of them that hardly ever gain after the start-up.
struct Peers {
  SiteSeries all;
  SiteSeries draining;
};

bool Drains(const TimeSeries& series) {
  double gains = 0;
  double losses = 0;
  for (size_t bucket = series.mean.size() / 3 + 1; bucket < series.mean.size(); ++bucket) {
    const double step = series.mean[bucket] - series.mean[bucket - 1];
    if (!std::isnan(step)) (step > 0 ? gains : losses) += std::abs(step);
  }
  return gains < losses / 10;
}

// When a cache's entries are replaced from another place, that place gains what the first one loses.
bool OthersLoseIt(const SiteSeries& sums, const Peers& peers, const Rising& rising) {
  const TimeSeries& part = sums.*rising.measure;
  TimeSeries with_draining = part;
  AddTo(with_draining, peers.draining.*rising.measure);
  const size_t end = rising.trend.end;
  const size_t middle = (rising.trend.first + end) / 2;
  return std::min(Range(peers.all.*rising.measure, middle, end), Range(with_draining, middle, end)) <
         Rise(part, middle, end) / 4;
}

// The buckets up to the first create that failed for lack of memory; 0 if none did.
size_t BucketsUntilFull(const History& history, const Process& process) {
  uint64_t first_us = UINT64_MAX;
  for (const Error& error : process.errors) {
    if (error.out_of_memory) first_us = std::min(first_us, error.time_us);
  }
  return first_us / history.bucket_us < history.buckets ? first_us / history.bucket_us + 1 : 0;
}

size_t EmptyBucketsAtStart(const TimeSeries& count) {
  const auto held = std::ranges::find_if(count.mean, [](float handles) { return handles > 0; });
  return static_cast<size_t>(held - count.mean.begin());
}

Run RunOf(const History& history, const Process& process) {
  const size_t warm_up =
      history.bucket_us == 0 ? 0 : (process.since_us.value_or(0) + history.bucket_us - 1) / history.bucket_us;
  if (!MayHaveCleanedUp(process)) return {history.bucket_us, /*exited=*/false, 0, warm_up};
  TimeSeries handles;
  for (const auto& [kind, held] : history.kinds) {
    if (!KindNamed(kind.first).Is(kSampled)) AddTo(handles, held.count);
  }
  return {history.bucket_us, /*exited=*/true, EndOfWork(handles), warm_up};
}

class GrowthDetector {
 public:
  GrowthDetector(const History& history, const Run& run, Process& process)
      : history_(history),
        run_(run),
        until_full_(BucketsUntilFull(history, process)),
        heap_(process.heap),
        sites_(process.sites) {
    for (const Site& site : sites_) {
      SiteSeries sums;
      sums.Add(site, history_);
      Peers& peers = peers_[site.kind];
      for (const auto measure : kMeasures) {
        AddTo(peers.all.*measure, sums.*measure);
        if (Drains(sums.*measure)) AddTo(peers.draining.*measure, sums.*measure);
      }
    }
  }

  void CheckEach() {
    const Trend::Verdict level = history_.sites_complete ? VerdictOnLevel(history_, run_) : Trend::kTooShort;
    for (Site& site : sites_) {
      site.growth.verdict = level;
      if (site.records.empty() && site.owned_records.empty() && site.owned_host_records.empty()) continue;
      if (MayBeStartUp(site, history_)) continue;
      SiteSeries sums;
      sums.Add(site, history_);
      const Rising rising = FindRise(sums, site, Growth::kSite);
      site.growth.verdict = rising.trend.verdict;
      if (site.growth.growing()) site.growth = GrowthOf(sums, sums, rising, Growth::kSite);
    }
  }

  void CheckSums(Growth::Basis basis) {
    absl::flat_hash_map<std::tuple<LineKey, const KindInfo*, std::string>, std::vector<Site*>> sums;
    for (Site& site : sites_) {
      if (site.growth.growing() || MayBeStartUp(site, history_)) continue;
      if (basis != Growth::kLibrary || !site.held_by.empty())
        sums[{SumKey(site, basis), site.kind, site.held_by.name}].push_back(&site);
    }
    for (const auto& [key, members] : sums) {
      if (members.size() > 1) CheckSum(members, basis);
    }
  }

 private:
  // What stopped rising only because memory ran out, and stayed there, was growing.
  Trend TrendOf(const TimeSeries& series, double least_rise) const {
    const Trend trend = DetectTrend(series, run_, least_rise);
    if (trend.verdict != Trend::kNotGrowing || until_full_ == 0) return trend;
    const size_t end = run_.work_end != 0 ? run_.work_end : history_.buckets;
    if (ValueAt(series, end - 1) < 0.9 * ValueAt(series, until_full_ - 1)) return trend;
    TimeSeries before = series;
    before.low.resize(until_full_);
    before.mean.resize(until_full_);
    const Trend earlier = DetectTrend(before, {run_.bucket_us, false, 0, run_.warm_up}, least_rise);
    return earlier.verdict == Trend::kGrowing ? earlier : trend;
  }

  // Warm-up leaves a little everywhere, and an estimate wanders as samples come and go. Each adds at most two
  // intervals of doubt, however large it is.
  double LeastRiseOfHeap(const SiteSeries& sums, TimeSeries SiteSeries::*measure, Growth::Basis basis) const {
    double doubtful = Highest(sums.*measure);
    if (measure == &SiteSeries::bytes) {
      const double samples = std::min(Highest(sums.count), static_cast<double>(sums.samples_freed));
      doubtful = std::min(doubtful, 2 * samples * static_cast<double>(heap_.interval));
    }
    return std::max<double>(basis == Growth::kLibrary ? 64 << 20 : 16 << 20, NoiseOf(heap_, doubtful));
  }

  Rising FindRise(const SiteSeries& sums, const Site& site, Growth::Basis basis) const {
    const LeastRise least = LeastRiseOf(site, basis);
    Rising rising{&SiteSeries::count, {}};
    for (const auto measure : kMeasures) {
      const bool estimate = site.kind->Is(kSampled) || measure == &SiteSeries::owned_host;
      if ((sums.*measure).mean.empty() || (estimate && measure == &SiteSeries::count)) continue;
      const double enough = estimate                        ? LeastRiseOfHeap(sums, measure, basis)
                            : measure == &SiteSeries::bytes ? least.bytes
                                                            : least.handles;
      Trend trend = TrendOf(sums.*measure, enough);
      if (measure == &SiteSeries::bytes && trend.verdict == Trend::kNotGrowing) {
        for (const TimeSeries& view : {estimate ? TimeSeries() : SizeOfOnlyBuffer(sums.count, sums.bytes),
                                       WithoutCopying(sums.bytes)}) {
          if (const Trend size = DetectTrend(view, run_, enough); size.verdict == Trend::kGrowing)
            return {measure, size};
        }
      }
      if (trend.verdict == Trend::kGrowing && OthersLoseIt(sums, peers_.at(site.kind), {measure, trend}))
        trend.verdict = Trend::kNotGrowing;
      if (trend.verdict == Trend::kGrowing) return {measure, trend};
      if (measure == &SiteSeries::count || site.kind->Is(kSampled) || trend.verdict == Trend::kTooShort)
        rising.trend = trend;
    }
    return rising;
  }

  // The sum's rate, shared out over the measures and the members by how much each rose.
  static Growth GrowthOf(const SiteSeries& member, const SiteSeries& sum, const Rising& rising,
                         Growth::Basis basis) {
    const Trend& trend = rising.trend;
    const double whole_rise = Rise(sum.*rising.measure, trend.first, trend.end);
    const auto rate = [&](TimeSeries SiteSeries::*measure) {
      const double rise = Rise(sum.*measure, trend.first, trend.end);
      // One buffer that is replaced by larger ones was also made once, which is no rate.
      const bool goes_on = measure == rising.measure ||
                           (Highest(sum.*measure) > 1 &&
                            Rise(sum.*measure, (trend.first + trend.end) / 2, trend.end) > rise / 8);
      return whole_rise > 0 && goes_on
                 ? trend.per_second * Rise(member.*measure, trend.first, trend.end) / whole_rise
                 : 0;
    };
    // The clean-up may have begun in the last bucket. All members are read in one, as a block may move
    // between them.
    const auto reached = [&](TimeSeries SiteSeries::*measure) {
      const size_t last = trend.end - 1;
      const double at_last = ValueAt(sum.*measure, last);
      const size_t bucket =
          std::isnan(at_last) || ValueAt(sum.*measure, last - 1) > at_last ? last - 1 : last;
      return static_cast<uint64_t>(std::clamp(std::fmax(0, ValueAt(member.*measure, bucket)), 0.0, 1e18));
    };
    return {Trend::kGrowing,
            basis,
            rate(&SiteSeries::count),
            rate(&SiteSeries::bytes),
            rate(&SiteSeries::owned),
            trend.first,
            trend.end,
            rate(&SiteSeries::owned_host),
            reached(&SiteSeries::count),
            reached(&SiteSeries::bytes)};
  }

  // Those that gained are part of the growth, and so are small ones that gained before it was clear. What
  // start-up allocated through the same line is not.
  void CheckSum(const std::vector<Site*>& members, Growth::Basis basis) {
    SiteSeries sum;
    for (const Site* site : members) sum.Add(*site, history_);
    // A block that several lines reallocate is at each for part of the time, so their lows say nothing.
    const bool moves = basis == Growth::kLine && Reallocates(*members.front());
    if (moves) sum.bytes.low = sum.bytes.mean;
    const Rising rising = FindRise(sum, *members.front(), basis);
    if (rising.trend.verdict != Trend::kGrowing) return;
    Totals largest;
    for (Site* site : members) {
      SiteSeries sums;
      sums.Add(*site, history_);
      const TimeSeries& series = sums.*rising.measure;
      const size_t first = rising.trend.first;
      const std::vector<float>& late = moves ? series.mean : series.low;
      if (late.empty() || !(late[rising.trend.end - 1] > series.mean[first])) continue;
      site->growth = GrowthOf(sums, sum, rising, basis);
      largest.count = std::max(largest.count, site->totals.count);
      largest.bytes = std::max(largest.bytes, site->totals.bytes);
    }
    for (Site* site : members) {
      const Totals& totals = site->totals;
      if (basis == Growth::kLine && !site->growth.growing() && totals.count != 0 &&
          totals.count <= largest.count && totals.bytes <= largest.bytes) {
        site->growth = GrowthOf({}, sum, rising, basis);
      }
    }
  }

  const History& history_;
  const Run run_;
  const size_t until_full_;
  const HostHeap& heap_;
  std::vector<Site>& sites_;
  std::map<const KindInfo*, Peers> peers_;
};

}  // namespace

void SiteSeries::Add(const Site& site, const History& history) {
  samples_freed += site.gone;
  size_t first = history.buckets;
  for (const format::SiteId record : site.records) {
    const Holdings holdings = history.Site(record);
    AddTo(count, holdings.count);
    AddTo(bytes, holdings.bytes);
    if (!site.owned_records.empty()) first = std::min(first, EmptyBucketsAtStart(holdings.count));
  }
  // One slow create call, such as NCCL's, makes its parts one by one. They all come with the handle.
  TimeSeries vmm[2];  // A VMM handle and its mapping are the same memory.
  for (const auto& [record, kind] : site.owned_records) {
    Holdings holdings = history.Site(record);
    for (TimeSeries* series : {&holdings.count, &holdings.bytes}) {
      for (size_t bucket = 0; bucket < std::min(first, series->mean.size()); ++bucket)
        series->low[bucket] = series->mean[bucket] = 0;
    }
    AddTo(owned, holdings.count);
    const bool in_vmm = kind->Is(Kind::kVmmHandle, Kind::kVmmMapping);
    if (!kind->Is(kAddressesOnly)) AddTo(in_vmm ? vmm[kind->Is(Kind::kVmmMapping)] : bytes, holdings.bytes);
  }
  AddTo(bytes, std::ranges::max(vmm, {}, Highest));
  for (const format::SiteId record : site.owned_host_records) AddTo(owned_host, history.Site(record).bytes);
}

Trend::Verdict VerdictOnLevel(const History& history, const Run& run) {
  const std::vector<float> zeros(history.buckets);
  return zeros.empty() ? Trend::kTooShort : DetectTrend({zeros, zeros, 0}, run, 1).verdict;
}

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

Run DetectSiteGrowth(const History& history, Process& process) {
  const Run run = RunOf(history, process);
  if (VerdictOnLevel(history, run) != Trend::kTooShort) {
    GrowthDetector detector(history, run, process);
    detector.CheckEach();
    detector.CheckSums(Growth::kLine);
    detector.CheckSums(Growth::kLibrary);
  }
  for (Site& site : process.sites) {
    if (!site.kind->Is(kSampled) || !site.growth.growing()) continue;
    Growth& growth = site.growth;
    // Its history counts samples, not allocations.
    growth.count_per_second = 0;
    growth.count_reached = 0;
    // Over the later half, since a context may still have been opening in the first.
    const size_t middle = (growth.first + growth.end) / 2;
    const double seconds = static_cast<double>((growth.end - middle) * history.bucket_us) / 1e6;
    growth.untouched = !history.resident.mean.empty() &&
                       Rise(history.resident, middle, growth.end) < growth.bytes_per_second * seconds / 8;
  }
  std::erase_if(process.sites,
                [](const Site& site) { return site.status == Status::kReleased && !site.growth.growing(); });
  return run;
}

}  // namespace cudaledger::analyzer
