// Looks for growth in the process, then around it, then for what cannot be known.
#include "analyzer/findings/conclusion.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analyzer/findings/forecast.h"
#include "analyzer/findings/growth.h"
#include "analyzer/history/arithmetic.h"

namespace cudaledger {
namespace {

constexpr double kLeastOutsideRise = 32 << 20;
constexpr double kLeastPoolRise = 128 << 20;
constexpr double kLeastDescriptors = 32;
// About twice what one was seen to open.
constexpr double kDescriptorsOfContext = 64;

double ContextsOpened(const History& history, const Trend& trend) {
  double opened = 0;
  for (const auto& [key, holdings] : history.kinds) {
    const double rise = std::max(Rise(holdings.count, trend.first, trend.end), 0.0);
    if (key.first == Info(Kind::kContext).name) opened += rise;
    if (key.first == Info(Kind::kPrimaryContext).name) opened += std::min(rise, 1.0);
  }
  return opened;
}

// Its forecast is for all growing sites together.
std::optional<Cause> CauseAtSites(const History& history, const Process& process) {
  std::map<int, double> by_device;
  double host = 0;
  double heap = 0;
  double registered = 0;
  size_t end = 0;
  Cause cause{Cause::kSites};
  for (const Site& site : process.sites) {
    if (!site.growth.growing()) continue;
    const Cost rate = RateOf(*site.kind, site.totals, site.growth);
    by_device[site.device] += rate.device;
    host += rate.host;
    if (site.kind->Is(kSampled)) heap += rate.host;
    if (site.kind == &Info(Kind::kRegisteredMemory)) registered += rate.host;
    cause.per_second += rate.device + rate.host;
    end = std::max(end, site.growth.end);
  }
  // What a program registers, it has first taken from the heap.
  host -= std::min(heap, registered);
  cause.per_second -= std::min(heap, registered);
  for (const auto& [device, rate] : by_device) {
    const std::optional<Forecast> forecast = ForecastOf(history, device, {rate, host}, end - 1);
    if (forecast && (!cause.forecast || forecast->seconds < cause.forecast->seconds))
      cause.forecast = forecast;
  }
  return by_device.empty() ? std::nullopt : std::optional(cause);
}

// A share of the host heap, if it is most of what the host gains and no site is the reason.
std::optional<Cause> CauseInHeap(const Account& account, const Process& process) {
  if (account.trend.verdict != Trend::kGrowing) return std::nullopt;
  const bool at_site = std::ranges::any_of(process.sites, [](const Site& site) {
    return site.growth.growing() && (site.kind->Is(kSampled) || site.growth.owned_host_per_second > 0);
  });
  for (const auto& [type, cause] :
       {std::pair(Share::kAllocator, Cause::kAllocator), std::pair(Share::kHeap, Cause::kHost)}) {
    const Share* share = account.Find(type);
    if (share != nullptr && share->growth > account.growth / 2 && share->growth > 0 &&
        !(at_site && type == Share::kHeap))
      return Cause{cause, -1, account.trend.per_second * std::min(share->growth / account.growth, 1.0),
                   0,     0,  account.forecast};
  }
  return std::nullopt;
}

std::vector<Cause> CausesInside(const History& history, const Process& process, const Run& run) {
  std::vector<Cause> causes;
  if (const std::optional<Cause> sites = CauseAtSites(history, process)) causes.push_back(*sites);
  for (const Account& account : process.memory) {
    const Share* pools = account.trend.verdict == Trend::kGrowing ? account.Find(Share::kPools) : nullptr;
    if (const Trend trend = pools == nullptr ? Trend() : Judge(pools->curve, run, kLeastPoolRise);
        trend.verdict == Trend::kGrowing) {
      causes.push_back({Cause::kPools, account.device, trend.per_second, 0, 0, account.forecast});
    }
    if (const std::optional<Cause> heap = CauseInHeap(account, process)) causes.push_back(*heap);
    if (account.unexplained.verdict != Trend::kGrowing) continue;
    causes.push_back({account.device < 0 ? Cause::kHost : Cause::kDriver, account.device,
                      account.unexplained.per_second, 0, 0, account.forecast});
  }
  // The cost of many kinds is not known, so growing sites may be behind the rest too, and stay first.
  const auto rest = causes.begin() + (!causes.empty() && causes.front().type == Cause::kSites ? 1 : 0);
  std::ranges::stable_sort(rest, causes.end(), std::greater(), &Cause::per_second);
  const Trend trend = Judge(history.descriptors, run, kLeastDescriptors);
  if (trend.verdict == Trend::kGrowing && Rise(history.descriptors, trend.first, trend.end) >
                                              kDescriptorsOfContext * ContextsOpened(history, trend)) {
    causes.push_back(
        {Cause::kDescriptors, -1, trend.per_second, 0, 0, ForecastOfDescriptors(history, trend)});
  }
  return causes;
}

// What is in use on the device, less what the process is known to have.
Curve OthersOf(const Account& account, const DeviceHistory& device, const History& history,
               const Account* host) {
  Curve others = device.used;
  if (device.shares_host_memory && !history.available.mean.empty()) {
    others = {};
    AddTo(others, history.available, -1);
    if (host != nullptr) AddTo(others, host->total, -1);
  }
  if (!others.mean.empty()) AddTo(others, account.total, -1);
  others.low = others.mean;
  return others;
}

std::optional<Cause> CauseOutside(const Account& account, const History& history, const Account* host,
                                  const Run& run) {
  const DeviceHistory& device = history.devices.at(account.device);
  const Curve others = OthersOf(account, device, history, host);
  // Until the context is open, its memory belongs to nobody.
  size_t start = 0;
  while (start < account.last && !(ValueAt(account.total, start) >= account.bytes / 2)) ++start;
  start = std::min(start + 1, account.last);
  const double rise = ValueAt(others, account.last) - ValueAt(others, start);
  const Trend trend = Judge(others, run, kLeastOutsideRise);
  const bool steady = trend.verdict == Trend::kGrowing;
  if (!(rise >= kLeastOutsideRise)) return std::nullopt;

  Cause cause{account.measured ? Cause::kSystem : Cause::kUnknown, account.device, trend.per_second, rise};
  cause.rose_outside = true;
  if (steady) cause.forecast = ForecastOf(history, account.device, {trend.per_second, 0}, trend.end - 1);
  const auto gain = [&](const Neighbour& neighbour) {
    const bool newcomer = neighbour.first_us > (start + 1) * history.span_us;
    return static_cast<double>(neighbour.bytes) - (newcomer ? 0 : static_cast<double>(neighbour.first_bytes));
  };
  cause.neighbours = device.neighbours;
  std::ranges::stable_sort(cause.neighbours, std::greater(), gain);
  double gained = 0;
  for (const Neighbour& neighbour : cause.neighbours) gained += std::max(gain(neighbour), 0.0);
  // Without a figure for this process, it may be one of those listed, under another number.
  if (account.measured && gained >= rise / 2) cause.type = Cause::kOtherProcess;
  // The system's free memory moves for many reasons.
  if (device.shares_host_memory && !steady) return std::nullopt;
  return cause;
}

Cause CauseOfLevel(const Process& process, Cause::Type otherwise) {
  Cause cause{otherwise};
  double taken = 0;
  for (const Account& account : process.memory) {
    const Share* contexts = account.Find(Share::kContexts);
    if (contexts != nullptr) (account.device < 0 ? cause.host_bytes : cause.bytes) += contexts->bytes;
    if (account.device >= 0) taken += account.bytes;
  }
  const bool leaked_contexts = std::ranges::any_of(process.sites, [](const Site& site) {
    return site.kind == &Info(Kind::kContext) && site.IsFinding() && site.totals.count > 1;
  });
  if (leaked_contexts || cause.bytes < taken / 2) cause.bytes = cause.host_bytes = 0;
  if (otherwise == Cause::kFlat && cause.bytes > 0) cause.type = Cause::kOneTime;
  return cause;
}

Cause CauseWithoutGrowth(const History& history, const Process& process, const Run& run) {
  for (const Account& account : process.memory) {
    if (account.trend.verdict == Trend::kGrowing)
      return {Cause::kScattered, account.device, account.trend.per_second};
  }
  const auto host = std::ranges::find(process.memory, -1, &Account::device);
  std::optional<Cause> largest;
  for (const Account& account : process.memory) {
    if (account.device < 0) continue;
    const std::optional<Cause> cause =
        CauseOutside(account, history, host == process.memory.end() ? nullptr : &*host, run);
    if (cause && (!largest || cause->bytes > largest->bytes)) largest = cause;
  }
  if (largest) return *largest;
  const auto unmeasured = std::ranges::find(process.memory, false, &Account::measured);
  if (unmeasured == process.memory.end() && host != process.memory.end() && history.sites_complete)
    return CauseOfLevel(process, Cause::kFlat);
  Cause cause = CauseOfLevel(process, Cause::kUnknown);
  cause.device = unmeasured == process.memory.end() ? -1 : unmeasured->device;
  return cause;
}

// Leaves out the first tenth of the run, and contexts, which the one-time cost stands for.
std::optional<PastRise> PastRiseOf(const Account& account, const History& history) {
  const Share* unexplained = account.Find(Share::kUnexplained);
  if (unexplained == nullptr) return std::nullopt;
  Curve curve = account.total;
  if (const Share* contexts = account.Find(Share::kContexts)) AddTo(curve, contexts->curve, -1);
  size_t first = history.spans / 10;
  while (first < account.last && std::isnan(ValueAt(curve, first))) ++first;
  const double base = ValueAt(curve, first);
  const double rise = ValueAt(curve, account.last) - base;
  if (!(rise >= std::max(kLeastOutsideRise, account.bytes / 4))) return std::nullopt;
  // A figure that lags behind the ledger leaves less than nothing unexplained.
  const bool untracked = unexplained->bytes - std::max(ValueAt(unexplained->curve, first), 0.0) > rise / 2;
  size_t last = first;
  while (last < account.last && !(ValueAt(curve, last) >= base + 0.95 * rise)) ++last;
  for (first = last; first > 0 && !(ValueAt(curve, first) <= base + 0.05 * rise);) --first;
  return PastRise{account.device, rise, untracked, first * history.span_us,
                  std::min((last + 1) * history.span_us, history.latest_us)};
}

std::string LastFact(const Ledger& ledger, std::string_view key) {
  const std::vector<std::string_view> values = ledger.Facts(key);
  return values.empty() ? "" : std::string(values.back());
}

}  // namespace

Conclusion Conclude(const Ledger& ledger, const History& history, const Process& process) {
  Conclusion conclusion;
  conclusion.driver_version = LastFact(ledger, format::kFactDriverVersion);
  conclusion.system = LastFact(ledger, format::kFactSystem);
  conclusion.why_no_history = LastFact(ledger, format::kFactNoHistory);
  const Run run = RunOf(history, process);
  if (VerdictOnLevel(history, run) == Trend::kTooShort) {
    conclusion.causes = {CauseOfLevel(process, Cause::kTooShort)};
    return conclusion;
  }
  conclusion.causes = CausesInside(history, process, run);
  if (!conclusion.causes.empty()) return conclusion;
  conclusion.causes = {CauseWithoutGrowth(history, process, run)};
  for (const Account& account : process.memory) {
    const std::optional<PastRise> rise = PastRiseOf(account, history);
    if (rise && (!conclusion.past_rise || rise->bytes > conclusion.past_rise->bytes))
      conclusion.past_rise = rise;
  }
  if (Cause& cause = conclusion.causes.front(); conclusion.past_rise && cause.type == Cause::kOneTime)
    cause.type = Cause::kFlat;
  return conclusion;
}

}  // namespace cudaledger
