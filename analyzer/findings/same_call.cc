// Gathers what one call into an unknown library has left, and lets its largest kind speak for the others.
#include <climits>
#include <tuple>

#include "analyzer/findings/passes.h"

namespace cudaledger::analyzer {

void ExplainSameCall(std::vector<Site>& sites, bool (*wanted)(const Site&),
                     std::map<size_t, size_t>& explainers) {
  std::map<std::tuple<LineKey, Status, bool, int>, std::vector<size_t>> by_call;
  for (size_t number = 0; number < sites.size(); ++number) {
    const Site& site = sites[number];
    if (site.IsInsideUnknownLibrary() && wanted(site))
      by_call[{site.stack.line_key, site.status, site.growth.growing(), site.device}].push_back(number);
  }
  // What is on no device goes with what the same call left on one.
  for (auto& [call, members] : by_call) {
    const auto next = by_call.upper_bound(call);
    const auto& [line, status, growing, device] = call;
    if (device < 0 && next != by_call.end() && next->first < std::tuple(line, status, growing, INT_MAX))
      std::ranges::move(std::exchange(members, {}), std::back_inserter(next->second));
  }
  for (const auto& [call, members] : by_call) {
    std::map<const KindInfo*, std::pair<uint64_t, uint64_t>> sizes;
    for (const size_t number : members) {
      const Totals& totals = sites[number].totals;
      auto& [bytes, count] = sizes[sites[number].kind];
      bytes += explainers.contains(number)
                   ? 0
                   : totals.bytes + totals.owned_bytes + sites[number].growth.bytes_reached;
      count += explainers.contains(number) ? 0 : totals.count + 1;
    }
    const auto main =
        std::ranges::max_element(members, {}, [&](size_t number) { return sizes[sites[number].kind]; });
    for (const size_t number : members) {
      if (sites[number].kind == sites[*main].kind) continue;
      explainers[number] = *main;
      sites[number].explained_by = {sites[*main].id};
    }
  }
}

}  // namespace cudaledger::analyzer
