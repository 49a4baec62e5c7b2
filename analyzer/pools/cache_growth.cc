// One leak is one finding: that of the blocks, and not also of the buffers and events that follow them.
#include <cmath>

#include "analyzer/frameworks/frameworks.h"
#include "analyzer/growth/rule.h"
#include "analyzer/pools/passes.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kMaxExplaining = 8;
// One for the copy or the kernel that fills a block, and one for its last use.
constexpr double kMaxEventsPerBlock = 2;

// The largest first.
std::vector<const Site*> BlocksThatGained(const Process& process, const Pool& pool) {
  std::vector<const Site*> sites;
  for (const Site& site : process.sites) {
    if (site.kind == pool.blocks && site.device == pool.device && site.growth.verdict >= Trend::kRose)
      sites.push_back(&site);
  }
  std::ranges::stable_sort(sites, std::greater(),
                           [](const Site* site) { return site->growth.evidence.Size(); });
  return sites;
}

void ExplainByBlocks(Pool& pool, Process& process) {
  std::vector<SiteHash> growing;
  double blocks = 0;
  for (const Site* site : BlocksThatGained(process, pool)) {
    if (site->growth.growing() && growing.size() < kMaxExplaining) growing.push_back(site->id);
    blocks += site->growth.evidence.count;
  }
  const bool has_events = PoolInfoOf(*pool.blocks).makes_event_for_each_block;
  for (Site& site : process.sites) {
    if (site.held_by.pool != pool.blocks->pool || site.device != pool.device ||
        site.growth.verdict < Trend::kRose)
      continue;
    site.serves_pool |= has_events && site.kind->Is(Kind::kEvent) &&
                        site.growth.evidence.count <= kMaxEventsPerBlock * blocks;
    if (!site.serves_pool) continue;
    site.explained_by = growing;
    if (!growing.empty()) continue;
    pool.grew_without_leak |= site.growth.growing();
    site.growth = {Trend::kRose, site.growth.basis, site.growth.evidence};
  }
}

// Whether its buffers are in use is not known, so their growth is a leak only if no cache would grow so.
void JudgePinnedCache(Pool& pool, Process& process) {
  for (Site& site : process.sites) {
    if (site.held_by.name != pool.held_by || !site.kind->Is(kOnHost) || site.growth.verdict < Trend::kRose)
      continue;
    pool.why_no_verdict = "it does not say which of its buffers are in use";
    if (pool.may_have_piled_up || site.growth.exhausted_memory) continue;
    pool.grew_without_leak = site.serves_pool = true;
    site.growth = {Trend::kRose, site.growth.basis, site.growth.evidence};
  }
}

// An exception keeps what the step that failed had made.
void ForgetFailedSteps(Process& process) {
  for (Site& site : process.sites) {
    const Evidence& rise = site.growth.evidence;
    const auto ended_it = [&](const Error& error) {
      return error.kind == site.kind &&
             std::abs(Seconds(error.time_us) - rise.first_seconds) <= kMinMoments * kMomentSeconds;
    };
    if (site.kind->pool != nullptr && site.growth.rose() && !rise.repeated &&
        std::ranges::any_of(process.errors, ended_it))
      site.growth = {Trend::kFlat};
  }
}

}  // namespace

void ExplainCacheGrowth(Process& process) {
  ForgetFailedSteps(process);
  for (Pool& pool : process.pools) {
    if (pool.blocks != nullptr) ExplainByBlocks(pool, process);
    if (pool.blocks == nullptr && pool.device < 0) JudgePinnedCache(pool, process);
  }
}

void AdjustForecastsForPools(Process& process) {
  std::set<const Pool*> counted;
  for (Finding& finding : process.findings) {
    const Site& site = process.MainSite(finding);
    const auto pool = std::ranges::find_if(process.pools, [&](const Pool& each) {
      return each.blocks == site.kind && each.device == site.device;
    });
    if (pool == process.pools.end() || !finding.growth.growing()) continue;
    const double free =
        ValueAt(pool->reserved, finding.growth.end - 1) - ValueAt(pool->used, finding.growth.end - 1);
    if (Cause& together = process.diagnosis.causes.front();
        together.type == Cause::kSites && together.forecast) {
      if (together.forecast->limit == Forecast::kDevice && together.forecast->device == pool->device &&
          counted.insert(&*pool).second && free > 0 && together.per_second > 0)
        together.forecast->seconds += free / together.per_second;
      if (!pool->grows_on_demand) together.forecast.reset();
    }
    if (finding.forecast && free > 0) finding.forecast->seconds += free / finding.growth.bytes_per_second;
    if (!pool->grows_on_demand || !(finding.growth.bytes_per_second > 0)) finding.forecast.reset();
  }
  // Only a cache's own blocks can use what it has free, so another leak may fill the device first.
  std::optional<Forecast>& together = process.diagnosis.causes.front().forecast;
  for (const Finding& finding : counted.empty() ? std::span<Finding>() : process.findings) {
    if (together && finding.forecast && finding.forecast->seconds < together->seconds)
      together = finding.forecast;
  }
}

}  // namespace cudaledger::analyzer
