// Compares the end of the start-up with the end of the run, and looks for what gained the difference.
#include "analyzer/memory/past_rise.h"

#include <cmath>

#include "analyzer/memory/breakdown.h"
#include "analyzer/memory/components.h"

namespace cudaledger::analyzer {
namespace {

constexpr double kMinStep = 32 << 20;

struct Spans {
  double Gain(const Curve& curve) const { return ValueAt(curve, last) - ValueAt(curve, first); }

  size_t first;
  size_t last;
};

// The call whose sites gained more than `least` between them.
std::optional<Origin> CallThatGained(const Ledger& ledger, const History& history, const StackReader& stacks,
                                     int device, Spans buckets, double least) {
  // Naming a site takes far longer than measuring it.
  constexpr size_t kMaxNamed = 256;
  std::vector<std::pair<double, const format::Site*>> gains;
  for (const format::SiteId number : history.sites) {
    const format::Site* site = ledger.sites.Find(number);
    if (site == nullptr) continue;
    const KindInfo& kind = ledger.KindOf(*site);
    if (device < 0 ? !kind.Is(kOnHost | kSampled) : !kind.Is(kOnDevice) || site->device != device) continue;
    if (const double gain = buckets.Gain(history.Site(number).bytes); gain > 0)
      gains.emplace_back(gain, site);
  }
  std::ranges::stable_sort(gains, std::greater(), [](const auto& each) { return each.first; });
  gains.resize(std::min(gains.size(), kMaxNamed));

  std::vector<Holder> calls;
  for (const auto& [gain, site] : gains) {
    const auto bytes = static_cast<uint64_t>(std::min(gain, 1e18));
    AddHolder(calls, {stacks.Read(*site), {&ledger.KindOf(*site), 0, bytes}});
  }
  const auto most = std::ranges::max_element(calls, {}, [](const Holder& each) { return each.amount.bytes; });
  if (most == calls.end() || static_cast<double>(most->amount.bytes) <= least) return std::nullopt;
  return most->origin;
}

// Leaves out the first tenth of the run and the first context, which are the start-up.
std::optional<PastRise> RiseOf(const Ledger& ledger, const History& history, const StackReader& stacks,
                               const Account& account) {
  if (!account.measured) return std::nullopt;
  const Curve first_context = CostOfFirstContext(account, history);
  Curve curve = account.total;
  AddTo(curve, first_context, -1);
  // The driver has a context's memory some time before the ledger has the context.
  const auto opened = std::ranges::find_if(first_context.mean, [](float bytes) { return bytes > 0; });
  const size_t after_opening =
      opened == first_context.mean.end() ? 0 : opened - first_context.mean.begin() + 1;
  Spans buckets{std::min(std::max(history.buckets / 10, after_opening), account.last), account.last};
  while (buckets.first < buckets.last && std::isnan(ValueAt(curve, buckets.first))) ++buckets.first;
  // A figure that lags behind the ledger leaves less than nothing.
  const double base = std::max(ValueAt(curve, buckets.first), 0.0);
  PastRise rise{account.device, ValueAt(curve, buckets.last) - base};
  if (!(rise.bytes >= kMinStep)) return std::nullopt;

  for (const Share& share : account.shares) {
    double gain = ValueAt(share.curve, buckets.last) - std::max(ValueAt(share.curve, buckets.first), 0.0);
    if (share.type == Share::kContexts) gain -= buckets.Gain(first_context);
    if (gain > rise.bytes / 2 && !rise.share) rise.share = share.type;
  }
  rise.untracked = rise.share == Share::kUnexplained || rise.share == Share::kKernelStacks;

  size_t end = buckets.first;
  while (end < buckets.last && !(ValueAt(curve, end) >= base + 0.95 * rise.bytes)) ++end;
  size_t begin = end;
  while (begin > buckets.first && !(ValueAt(curve, begin) <= base + 0.05 * rise.bytes)) --begin;
  rise.first_us = begin * history.bucket_us;
  rise.last_us = std::min((end + 1) * history.bucket_us, history.latest_us);
  if (rise.share == Share::kTracked || rise.share == Share::kHeap)
    rise.origin = CallThatGained(ledger, history, stacks, account.device, buckets, rise.bytes / 2);
  // A slow start-up takes a little at many lines, and much of the host's memory unseen.
  const bool could_be_leak =
      rise.origin || (rise.share == Share::kUnexplained && !MayBeWarmUp(account, history));
  rise.unsettled = could_be_leak && buckets.last - end < end - begin;
  return rise;
}

}  // namespace

std::optional<PastRise> FindPastRise(const Ledger& ledger, const History& history, const StackReader& stacks,
                                     const Process& process) {
  std::optional<PastRise> largest;
  for (const Account& account : process.memory) {
    std::optional<PastRise> rise = RiseOf(ledger, history, stacks, account);
    if (rise &&
        (!largest || std::pair(rise->unsettled, rise->bytes) > std::pair(largest->unsettled, largest->bytes)))
      largest = std::move(rise);
  }
  return largest;
}

}  // namespace cudaledger::analyzer
