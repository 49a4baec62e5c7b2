// Sorts sites, sums them into findings, and gives each finding its series and forecast.
#include <numeric>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analyzer/findings/passes.h"
#include "analyzer/growth/forecast.h"
#include "analyzer/growth/site_growth.h"
#include "analyzer/growth/site_series.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kMaxSeries = 10'000;
// Few views show the series of what does not grow, and a job has a thousand such lists.
constexpr size_t kMaxLevelSeries = 64;

// What used up the memory comes first, then what is lost, then what grows, the fastest first, and what rose
// again and again. Then what repeats ranks above what was made once; then by memory, measured or asked for.
auto Rank(const Site& site, const Totals& totals, const Growth& growth) {
  const Cost rate = RateOf(*site.kind, totals, growth);
  return std::tuple(growth.exhausted_memory, totals.lost != 0, growth.growing(), rate.device + rate.host,
                    growth.count_per_second, growth.bytes_per_second,
                    growth.rose() && growth.evidence.repeated, totals.count + totals.unrecorded > 1,
                    totals.bytes + totals.owned_bytes + totals.owned_host_bytes + totals.device_cost,
                    totals.count);
}

// A site is large, so their numbers are sorted, and each site is then moved once.
void SortByRank(std::vector<Site>& sites) {
  const auto rank_of = [](const Site& site) {
    return std::pair(site.IsFinding(), Rank(site, site.totals, site.growth));
  };
  std::vector<decltype(rank_of(sites.front()))> ranks(sites.size());
  std::ranges::transform(sites, ranks.begin(), rank_of);
  std::vector<size_t> order(sites.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, std::greater(), [&](size_t site) -> const auto& { return ranks[site]; });
  for (size_t first = 0; first < order.size(); ++first) {
    if (order[first] == first) continue;
    Site displaced = std::move(sites[first]);
    size_t place = first;
    for (; order[place] != first; place = std::exchange(order[place], place))
      sites[place] = std::move(sites[order[place]]);
    sites[place] = std::move(displaced);
    order[place] = place;
  }
}

void AddEvidence(Evidence& sum, const Evidence& more) {
  sum.exact =
      sum.exact && more.exact && sum.moments == more.moments && sum.first_seconds == more.first_seconds;
  const Gain earlier = sum.lead_in.value_or(Gain{sum.first_seconds});
  if (const Gain other = more.lead_in.value_or(Gain{more.first_seconds}); sum.lead_in || more.lead_in)
    sum.lead_in = {std::min(earlier.seconds, other.seconds), earlier.count + other.count,
                   earlier.bytes + other.bytes};
  sum.cleaned_up |= more.cleaned_up;
  sum.source = std::max(sum.source, more.source);
  sum.first_seconds = std::min(sum.first_seconds, more.first_seconds);
  sum.last_seconds = std::max(sum.last_seconds, more.last_seconds);
  sum.moments = std::max(sum.moments, more.moments);
  sum.repeated |= more.repeated;
  sum.too_young |= more.too_young;
  sum.quiet &= more.quiet;
  sum.count += more.count;
  sum.bytes += more.bytes;
  sum.longest_life = std::max(sum.longest_life, more.longest_life);
}

// Either both are growing, or neither is.
void AddGrowth(Growth& sum, const Growth& more) {
  if (more.verdict < Trend::kRose)
    return void(sum.verdict = sum.rose() ? sum.verdict : std::min(sum.verdict, more.verdict));
  if (sum.verdict < Trend::kRose) return void(sum = more);
  AddEvidence(sum.evidence, more.evidence);
  sum.exhausted_memory |= more.exhausted_memory;
  sum.basis = std::max(sum.basis, more.basis);
  sum.count_per_second += more.count_per_second;
  sum.bytes_per_second += more.bytes_per_second;
  sum.owned_per_second += more.owned_per_second;
  sum.owned_host_per_second += more.owned_host_per_second;
  sum.side_effects += more.side_effects;
  sum.count_reached += more.count_reached;
  sum.bytes_reached += more.bytes_reached;
  sum.first = std::min(sum.first, more.first);
  sum.end = std::max(sum.end, more.end);
}

std::vector<Finding> GatherFindings(std::vector<Site>& sites, bool (*wanted)(const Site&)) {
  std::vector<Finding> findings;
  absl::flat_hash_map<std::tuple<LineKey, const KindInfo*, Status, bool, const OwnUse*>, size_t> by_line;
  absl::flat_hash_set<std::pair<size_t, uint32_t>> threads;
  std::map<size_t, size_t> explainers = ExplainSameMemory(sites, wanted);
  ExplainSameCall(sites, wanted, explainers);
  std::vector<size_t> finding_of_site(sites.size());
  for (size_t number = 0; number < sites.size(); ++number) {
    if (!wanted(sites[number]) || explainers.contains(number)) continue;
    const Site& site = sites[number];
    const LineKey key = SumKey(site, site.growth.basis);
    // The heap is no finding for being unreleased, so it does not matter how much of it still is.
    // Nor does it for a framework's blocks.
    const Status status = site.kind->Is(kSampled) || (site.kind->pool != nullptr && !site.held_by.empty())
                              ? Status::kHeld
                              : site.status;
    // Objects of one type are all alike, so the one that a line made first belongs with those that it went on
    // to make.
    const bool joins_growth = site.kind->object_type != nullptr && !site.growth.growing() &&
                              by_line.contains(std::tuple(key, site.kind, status, true, site.own_use));
    const auto [entry, fresh] = by_line.try_emplace(
        {key, site.kind, status, site.growth.growing() || joins_growth, site.own_use}, findings.size());
    if (fresh) findings.emplace_back().threads_ended = true;
    Finding& finding = findings[entry->second];
    finding.sites.push_back(number);
    finding_of_site[number] = entry->second;
    finding.totals.Add(site.totals);
    if (fresh) {
      finding.growth = site.growth;
    } else if (!joins_growth) {
      AddGrowth(finding.growth, site.growth);
    }
    finding.threads_ended &= site.threads_ended && !site.threads.empty();
    for (const uint32_t thread : site.threads)
      finding.threads += threads.emplace(entry->second, thread).second ? 1 : 0;
  }
  for (const auto& [site, explainer] : explainers)
    findings[finding_of_site[explainer]].explained.push_back(site);
  return findings;
}

}  // namespace

std::vector<Finding> RankFindings(const History& history, bool every_series, Process& process) {
  std::vector<Site>& sites = process.sites;
  SortByRank(sites);
  process.risen = GatherFindings(sites, [](const Site& site) {
    return site.growth.rose() && !site.IsFinding() && !site.serves_pool &&
           site.status != Status::kSuppressed && !site.baseline.known();
  });
  std::ranges::stable_sort(process.risen, std::greater(),
                           [](const Finding& each) { return each.growth.evidence.Size(); });
  std::vector<Finding> findings = GatherFindings(sites, [](const Site& site) { return site.IsFinding(); });
  std::ranges::stable_sort(findings, std::greater(), [&](const Finding& finding) {
    return Rank(sites[finding.sites.front()], finding.totals, finding.growth);
  });
  for (size_t rank = 0; rank < std::min(kMaxSeries, findings.size()); ++rank) {
    Finding& finding = findings[rank];
    if (rank >= kMaxLevelSeries && !every_series && !finding.growth.growing()) continue;
    SiteSeries sums;
    for (const size_t site : finding.sites) sums.Add(sites[site], history);
    finding.counts = std::move(sums.count.mean);
    finding.bytes = std::move(sums.bytes.mean);
    if (!finding.growth.growing()) continue;
    const Site& site = sites[finding.sites.front()];
    finding.forecast = ForecastOf(history, site.device, RateOf(*site.kind, finding.totals, finding.growth),
                                  finding.growth.first, finding.growth.end);
  }
  return findings;
}

}  // namespace cudaledger::analyzer
