// Sets the shares against the measured figure, and judges what is left.
#include "analyzer/memory/breakdown.h"

#include <cmath>

#include "analyzer/growth/forecast.h"
#include "analyzer/memory/components.h"

namespace cudaledger::analyzer {
namespace {

constexpr double kMinRise = 8 << 20;
// In a shorter run, a host rise of a few percent is as likely to be warm-up.
constexpr uint64_t kWarmUpUs = 600'000'000;
constexpr double kMinPoolRise = 128 << 20;
constexpr size_t kMaxMoments = 3;

void SetAt(Curve& curve, size_t span, double value) {
  if (span == curve.mean.size()) return void(curve.latest = value);
  curve.low[span] = curve.mean[span] = static_cast<float>(value);
}

// Scales an estimate down until it fits what is left nearly all the time, and cuts it where it still does
// not. Cutting alone would let a steady estimate that is too high hide a leak, by growing with it.
void Fit(Share& share, const Curve& left) {
  Curve& estimate = share.curve;
  const double highest = Highest(estimate);
  std::vector<double> ratios;
  for (size_t span = 0; span <= estimate.mean.size(); ++span) {
    const double ratio = ValueAt(left, span) / ValueAt(estimate, span);
    if (ValueAt(estimate, span) > highest / 4 && std::isfinite(ratio)) ratios.push_back(ratio);
  }
  // A context has all its memory by the time that it is counted.
  double most = 1;
  if (share.type == Share::kContexts && ratios.size() >= 3)
    most = std::clamp(std::max({ratios[0], ratios[1], ratios[2]}), 0.0, 1.0);
  std::ranges::sort(ratios);
  const double scale = ratios.empty() ? 1 : std::clamp(ratios[ratios.size() / 5], 0.0, most);
  for (size_t span = 0; span <= estimate.mean.size(); ++span)
    SetAt(estimate, span, std::min(scale * ValueAt(estimate, span), std::max(ValueAt(left, span), 0.0)));
}

// Memory that is allocated and never touched is not resident. Most of it is a few large buffers, so it is
// taken off as a constant, where scaling would also shrink the growth.
void DropUntouched(Curve& heap, const Curve& left) {
  std::vector<double> excesses;
  for (size_t span = 0; span < heap.mean.size(); ++span) {
    if (const double excess = ValueAt(heap, span) - ValueAt(left, span); std::isfinite(excess))
      excesses.push_back(excess);
  }
  std::ranges::sort(excesses);
  const double untouched = excesses.empty() ? 0 : std::max(excesses[excesses.size() * 4 / 5], 0.0);
  for (size_t span = 0; span <= heap.mean.size(); ++span)
    SetAt(heap, span, std::max(ValueAt(heap, span) - untouched, 0.0));
}

void Balance(Account& account, const Curve& measured) {
  account.measured = std::ranges::any_of(measured.mean, [](float bytes) { return !std::isnan(bytes); });
  if (!account.measured) {
    for (const Share& share : account.shares) AddTo(account.total, share.curve);
    return;
  }
  account.total = measured;
  Curve left = measured;
  for (const bool estimated : {false, true}) {
    for (Share& share : account.shares) {
      if (share.estimated != estimated) continue;
      if (share.type == Share::kHeap) DropUntouched(share.curve, left);
      if (estimated) Fit(share, left);
      AddTo(left, share.curve, -1);
    }
  }
  left.low = left.mean;
  account.shares.push_back({Share::kUnexplained, false, std::move(left)});
}

// While a call is under way, the driver has the memory and the ledger does not. Of a few spans next to each
// other, take the one that is least disturbed so.
size_t Calmest(const Account& account, std::vector<size_t> buckets) {
  const Share* unexplained = account.Find(Share::kUnexplained);
  if (unexplained == nullptr) return buckets.front();
  const auto size = [&](size_t span) { return std::abs(ValueAt(unexplained->curve, span)); };
  const size_t best = std::ranges::min(buckets, {}, size);
  return size(buckets.front()) <= size(best) + ValueAt(account.total, buckets.front()) / 20 ? buckets.front()
                                                                                            : best;
}

// What is known to be in use, of the memory taken since the first CUDA call.
double InUse(const Account& account, size_t span) {
  double sum = 0;
  for (const Share& share : account.shares) {
    const bool idle = share.type == Share::kAllocator || share.type == Share::kPools;
    if (!idle && share.type != Share::kEarlier && share.type != Share::kUnexplained)
      sum += ValueAt(share.curve, span);
  }
  return sum;
}

// The final clean-up lowers the total, or only what is in use if the memory is not given back. `last` is
// the latest span that may be chosen.
size_t SpanBeforeCleanUp(const Account& account, const Run& run, size_t last) {
  const auto total = [&](size_t span) { return ValueAt(account.total, span); };
  const size_t first = std::min((last + 1) * 3 / 4, run.work_end - 1);
  double most_total = 0;
  double most_in_use = 0;
  for (size_t span = first; span <= last; ++span) {
    most_total = std::max(most_total, total(span));
    most_in_use = std::max(most_in_use, InUse(account, span));
  }
  for (const double least_in_use : {0.9 * most_in_use, 0.0}) {
    for (size_t span = last + 1; span-- > first;) {
      if (!(total(span) >= 0.9 * most_total) || InUse(account, span) < least_in_use) continue;
      // A slow clean-up began before it had released a tenth.
      while (span != last && span > first && total(span - 1) >= 0.99 * total(span) &&
             InUse(account, span - 1) > InUse(account, span))
        --span;
      return span;
    }
  }
  return last;
}

// False if there is no figure to go by.
bool ChooseSpans(Account& account, const History& history, const Run& run) {
  const auto few_from = [&](size_t span, int step, double least = 0) {
    std::vector<size_t> buckets;
    for (; span <= history.buckets && buckets.size() < 4; span += static_cast<size_t>(step)) {
      if (ValueAt(account.total, span) >= least) buckets.push_back(span);
    }
    return buckets;
  };
  const bool growing = account.trend.verdict == Trend::kGrowing;
  const size_t end =
      run.exited ? SpanBeforeCleanUp(account, run, (growing ? account.trend.end : history.buckets) - 1)
                 : history.buckets;
  const std::vector<size_t> late =
      few_from(end, -1, run.exited && !growing ? std::fmax(0.9 * ValueAt(account.total, end), 0) : 0);
  if (late.empty()) return false;
  account.last = Calmest(account, late);
  const size_t start = std::min(growing ? account.trend.first : account.last / 2, account.last);
  account.first = std::min(Calmest(account, few_from(start, 1)), account.last);
  const auto time_of = [&](size_t span) {
    return span == history.buckets ? history.latest_us : span * history.bucket_us + history.bucket_us / 2;
  };
  account.first_us = time_of(account.first);
  account.last_us = time_of(account.last);
  return true;
}

// A step in the middle of a span shows in two means, so neighbouring rises are one moment.
std::vector<Moment> MomentsOf(const Curve& curve, const Trend& trend, uint64_t bucket_us) {
  const double whole = Rise(curve, trend.first, trend.end);
  std::vector<Moment> moments;
  for (size_t span = trend.first + 1; span < trend.end; ++span) {
    if (!(Rise(curve, span - 1, span + 1) > 2 * whole / static_cast<double>(trend.end - trend.first)))
      continue;
    moments.push_back({span * bucket_us, Rise(curve, span - 1, std::min(span + 2, trend.end))});
    ++span;
  }
  std::ranges::stable_sort(moments, std::greater(), &Moment::bytes);
  moments.resize(std::min(moments.size(), kMaxMoments));
  double largest = 0;
  for (const Moment& moment : moments) largest += moment.bytes;
  std::ranges::sort(moments, {}, &Moment::time_us);
  return largest >= whole / 4 ? moments : std::vector<Moment>();
}

bool Complete(Account& account, const Curve& measured, const History& history, const Run& run) {
  Balance(account, measured);
  if (account.total.mean.empty()) return false;
  double least = kMinRise;
  if (MayBeWarmUp(account, history))
    least = std::max(least, ValueAt(account.total, history.buckets / 2) / 20);
  account.trend = Judge(account.total, run, least);
  if (!ChooseSpans(account, history, run)) return false;

  account.bytes = ValueAt(account.total, account.last);
  account.growth = account.bytes - ValueAt(account.total, account.first);
  for (Share& share : account.shares) {
    share.bytes = ValueAt(share.curve, account.last);
    share.growth = share.bytes - ValueAt(share.curve, account.first);
  }
  if (account.trend.verdict != Trend::kGrowing) return true;
  const double rate = account.trend.per_second;
  account.forecast = ForecastOf(history, account.device, account.device < 0 ? Cost{0, rate} : Cost{rate, 0},
                                account.trend.end - 1);
  if (const Share* pools = account.Find(Share::kPools))
    account.pools = Judge(pools->curve, run, kMinPoolRise);
  if (const Share* unexplained = account.Find(Share::kUnexplained)) {
    // The estimates for other hardware may be out by as much as they explain.
    double doubt = 0;
    for (const Share& share : account.shares) {
      if (&share != unexplained) doubt += std::max(share.growth, 0.0) * (share.estimated ? 1 : 0.1);
    }
    account.unexplained = Judge(unexplained->curve, run, std::max(least, doubt));
    // A difference of curves is noisier than either, so the total may show what its main part does not.
    if (account.unexplained.verdict != Trend::kGrowing && account.growth >= least &&
        unexplained->growth > std::max(doubt, 0.9 * account.growth)) {
      account.unexplained = account.trend;
    }
    if (account.unexplained.verdict == Trend::kGrowing)
      account.moments = MomentsOf(unexplained->curve, account.unexplained, history.bucket_us);
  }
  return true;
}

// The figures are not all of one instant, so they can add up to more than the whole. The excess comes off the
// least certain, which are the last.
void Trim(std::vector<Share>& shares, double Share::*part, double whole) {
  double left = std::max(whole, 0.0);
  for (Share& share : shares) left -= share.*part = std::clamp(share.*part, 0.0, left);
}

}  // namespace

bool MayBeWarmUp(const Account& account, const History& history) {
  return account.device < 0 && history.latest_us < kWarmUpUs;
}

void RemoveNegativeParts(Account& account) {
  for (Share& share : account.shares) {
    share.part_of_growth = share.growth;
    if (share.type != Share::kUnexplained) continue;
    for (size_t span = 0; span <= share.curve.mean.size(); ++span)
      SetAt(share.curve, span, std::max(ValueAt(share.curve, span), 0.0));
  }
  Trim(account.shares, &Share::bytes, account.bytes);
  Trim(account.shares, &Share::part_of_growth, account.growth);
}

const Share* Account::Find(Share::Type type) const {
  const auto found = std::ranges::find(shares, type, &Share::type);
  return found == shares.end() ? nullptr : &*found;
}

std::vector<Account> DrawUpAccounts(const Ledger& ledger, const History& history, const Run& run,
                                    const Process& process) {
  std::vector<Account> accounts;
  if (history.buckets == 0) return accounts;
  const auto add = [&](int device, std::vector<Share> shares, const Curve& measured) {
    Account account;
    account.device = device;
    account.shares = std::move(shares);
    if (Complete(account, measured, history, run)) accounts.push_back(std::move(account));
  };
  for (const auto& [device, figures] : history.devices)
    add(device, SharesOfDevice(ledger, history, device), figures.process);
  add(-1, SharesOfHost(ledger, history, process), history.resident);
  return accounts;
}

std::optional<PeakUse> PeakOf(const Ledger& ledger, const History& history, const StackReader& stacks) {
  if (!history.peak || history.peak->bytes == 0) return std::nullopt;
  PeakUse peak{history.peak->time_us, history.peak->bytes, {}};
  for (const Peak::Holder& holder : history.peak->holders) {
    const format::Site* site = ledger.sites.Find(holder.site);
    if (site == nullptr) continue;
    AddHolder(peak.holders, {stacks.Read(*site), {&ledger.KindOf(*site), holder.count, holder.bytes}});
  }
  std::ranges::stable_sort(peak.holders, std::greater(),
                           [](const Holder& each) { return each.amount.bytes; });
  return peak;
}

}  // namespace cudaledger::analyzer
