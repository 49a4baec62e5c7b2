// A rise that stopped only because memory ran out is growth, however late it began and however short it was.
#include <algorithm>
#include <cmath>

#include "analyzer/growth/forecast.h"
#include "analyzer/growth/line_growth.h"
#include "analyzer/growth/site_growth.h"

namespace cudaledger::analyzer {
namespace {

bool CompetesWith(const Site& site, const Error& error) {
  if (site.serves_pool || site.kind->Is(kSampled) || site.kind->Is(Kind::kPoolBlock) ||
      site.kind->Is(kOnHost) != error.kind->Is(kOnHost))
    return false;
  return site.device < 0 || error.device < 0 || site.device == error.device || error.kind->Is(kOnHost);
}

// What the site's line held when the create failed, if it was the largest holder of bytes or of that kind.
const Amount* HeldAtFailure(const Site& site, const Error& error) {
  for (const auto* holders : {&error.by_bytes, &error.by_count}) {
    if (holders->empty() || (holders == &error.by_count && site.kind != error.kind)) continue;
    const CallAmount& most = holders->front();
    if (most.amount.kind == site.kind && most.stack.frames == site.stack.frames) return &most.amount;
  }
  return nullptr;
}

// When the site made the first of the `gained` handles that it held at the failure. A bucket can be hours
// long, so their own times are better than `earliest`.
double StartOfRise(const Site& site, double earliest, double failed_at, double gained) {
  const std::vector<Gain> made = OverdueOf(site, 0, failed_at);
  // Those that are missing were released, and were no older than the longest life.
  double first = failed_at - (site.ages.live.empty() ? site.ages.longest_life : 0);
  for (auto gain = made.rbegin(); gain != made.rend() && gained > 0 && gain->seconds >= earliest; ++gain) {
    first = std::min(first, gain->seconds);
    gained -= gain->count;
  }
  return std::max(first, earliest);
}

Growth RiseUntil(double failed_at, double first, double gained, const Amount& held, const Run& run) {
  const double seconds = std::max(failed_at - first, kMomentSeconds / kParts);
  const double bytes = gained * static_cast<double>(held.bytes) / static_cast<double>(held.count);
  const Judgement judgement{Trend::kGrowing,
                            {Evidence::kLevel, first, failed_at, 1, false, true, gained, bytes}};
  const Trend trend = TrendOf(judgement, run);
  return {.verdict = Trend::kGrowing,
          .evidence = judgement.evidence,
          .count_per_second = gained / seconds,
          .bytes_per_second = bytes / seconds,
          .first = trend.first,
          .end = trend.end,
          .count_reached = held.count,
          .bytes_reached = held.bytes};
}

// For a rise that was too quick to have overdue handles or several moments.
std::optional<Growth> SuddenRise(const Site& site, const Error& error, const History& history,
                                 const Run& run) {
  const Amount* held = HeldAtFailure(site, error);
  const double failed_at = Seconds(error.time_us);
  if (held == nullptr || held->count < kMinMoments || run.too_short || failed_at < run.period.start_up_end)
    return std::nullopt;
  const auto count = static_cast<double>(held->count);
  // A program that got over it, as one does that probes for its largest batch, gave the memory back.
  if (static_cast<double>(site.totals.count) < count / 2 && !run.IsInShutdown(failed_at)) return std::nullopt;

  // The rise began when the site last held clearly less. That must have been its usual level, and not long
  // ago.
  SiteSeries series;
  series.Add(site, history);
  const std::vector<float>& levels = series.count.mean;
  const auto before = std::span(levels).first(
      std::min(levels.size(), static_cast<size_t>(error.time_us / history.bucket_us)));
  const auto is_low = [&](float level) { return level <= count / 2; };
  if (2 * static_cast<size_t>(std::ranges::count_if(before, is_low)) < before.size()) return std::nullopt;
  const size_t low = before.rend() - std::find_if(before.rbegin(), before.rend(), is_low);
  const double gained = count - (low == 0 ? 0 : before[low - 1]);
  const double first = StartOfRise(
      site, static_cast<double>(low - std::min<size_t>(low, 1)) * run.bucket_seconds, failed_at, gained);
  // One that was loaded earlier, and has been in use since, did not rise until the failure.
  if (!site.ages.live.empty() && site.ages.last_releases.empty() &&
      failed_at - site.ages.live.back().seconds >
          std::max(kPatience * kMomentSeconds, kClearShare * (failed_at - first)))
    return std::nullopt;

  return RiseUntil(failed_at, first, gained, *held, run);
}

// The same for a framework's blocks. One step of a model also makes many blocks in a burst, but through many
// stacks and within a moment. And loading a model makes them through one stack, but in many sizes.
std::optional<Growth> SuddenPile(const Site& site, const Error& error, const Run& run) {
  if (!error.in_pool || !error.in_pool->pile || error.in_pool->pile->stack.frames != site.stack.frames)
    return std::nullopt;
  const Amount& held = error.in_pool->pile->amount;
  const auto count = static_cast<double>(held.count);
  const double failed_at = Seconds(error.time_us);
  const std::vector<Gain> made = OverdueOf(site, 0, failed_at);
  const bool kept =
      static_cast<double>(site.totals.count) >= count / 2 ||
      (run.exited && run.duration - failed_at < std::max(kMinStartUpSeconds, kClearShare * run.duration));
  if (made.empty() || !kept) return std::nullopt;
  const double first = StartOfRise(site, 0, failed_at, count);
  const bool until_failure = failed_at - made.back().seconds <=
                             std::max(kPatience * kMomentSeconds, kClearShare * (failed_at - first));
  const bool repeated = count > kMinKeptHandles || failed_at - first >= (kMinMoments - 1) * kMomentSeconds;
  const bool alike =
      std::abs(static_cast<double>(held.bytes) / count / static_cast<double>(error.bytes) - 1) < 1 / kParts;
  if (!until_failure || !repeated || (!alike && first < run.period.start_up_end)) return std::nullopt;
  return RiseUntil(failed_at, first, count, held, run);
}

// Whether the create would have succeeded without the site's gain.
bool Explains(const Site& site, const Error& error) {
  const Evidence& rise = site.growth.evidence;
  if (rise.first_seconds > Seconds(error.time_us)) return false;
  const double bytes = rise.bytes + rise.count * TypicalCost(*site.kind).device;
  if (error.bytes != 0) return bytes >= static_cast<double>(error.bytes);
  return site.kind == error.kind || HeldAtFailure(site, error) != nullptr;
}

}  // namespace

void BlameFailures(const History& history, const Run& run, Process& process) {
  for (Error& error : process.errors) {
    if (!error.exhausted || history.buckets < kMinMoments) continue;
    Run until_failure = run;
    until_failure.period.end = std::min(run.period.end, Seconds(error.time_us));
    until_failure.work_end = std::min<size_t>(run.work_end, error.time_us / history.bucket_us + 1);
    Site* cause = nullptr;
    for (Site& site : process.sites) {
      if (!CompetesWith(site, error)) continue;
      // A site that has kept its rise since then only went quiet for lack of memory.
      if (Site* const only = &site; site.growth.rose() && site.growth.evidence.last_seconds <=
                                                              Seconds(error.time_us) + kMomentSeconds) {
        const Growth earlier = GrowthOf({{&only, 1}, Growth::kSite}, history, until_failure,
                                        site.growth.evidence.source == Evidence::kAges);
        if (earlier.growing()) site.growth = earlier;
      }
      if (!site.growth.growing())
        site.growth = (site.kind->pool != nullptr ? SuddenPile(site, error, until_failure)
                                                  : SuddenRise(site, error, history, until_failure))
                          .value_or(site.growth);
      if (site.growth.growing() && Explains(site, error) &&
          (cause == nullptr || site.growth.evidence.Size() > cause->growth.evidence.Size()))
        cause = &site;
    }
    if (cause == nullptr) continue;
    cause->growth.exhausted_memory = true;
    error.caused_by = cause->id;
  }
}

}  // namespace cudaledger::analyzer
