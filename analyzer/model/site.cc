// Sums over sites and their amounts.
#include "analyzer/model/site.h"

#include <tuple>

namespace cudaledger::analyzer {

void AddAmount(std::vector<Amount>& amounts, const Amount& more) {
  auto same = std::ranges::find(amounts, more.kind, &Amount::kind);
  if (same == amounts.end()) same = amounts.insert(same, {more.kind});
  same->count += more.count;
  same->bytes += more.bytes;
  for (; same != amounts.begin() &&
         std::tie(same->bytes, same->count) > std::tie(same[-1].bytes, same[-1].count);
       --same) {
    std::iter_swap(same, same - 1);
  }
}

void AddCallAmount(std::vector<CallAmount>& holders, CallAmount more) {
  const auto same = std::ranges::find_if(holders, [&](const CallAmount& each) {
    return each.amount.kind == more.amount.kind && each.stack.api == more.stack.api &&
           each.stack.line_key == more.stack.line_key;
  });
  if (same == holders.end()) return holders.push_back(std::move(more));
  same->amount.count += more.amount.count;
  same->amount.bytes += more.amount.bytes;
}

void Totals::Add(const Totals& other) {
  for (const auto field :
       {&Totals::count, &Totals::bytes, &Totals::lost, &Totals::owned_bytes, &Totals::reserved_bytes,
        &Totals::owned_host_bytes, &Totals::samples, &Totals::rounding_bytes, &Totals::lent_bytes,
        &Totals::footprint, &Totals::made, &Totals::unrecorded, &Totals::device_cost, &Totals::host_cost,
        &Totals::unused_contexts}) {
    this->*field += other.*field;
  }
  for (const Amount& amount : other.owned) AddAmount(owned, amount);
  for (const Amount& amount : other.contents) AddAmount(contents, amount);
}

}  // namespace cudaledger::analyzer
