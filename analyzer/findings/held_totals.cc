// Sums held sites, and counts memory once that has both a VMM handle and a mapping.
#include "analyzer/findings/held_totals.h"

#include <algorithm>
#include <map>

namespace cudaledger::analyzer {

std::vector<Kept> KeptBy(const Process& process) {
  struct Sums {
    uint64_t count = 0, plain = 0, in_handles = 0, in_mappings = 0;
  };
  std::map<std::string_view, Sums> by_keeper;
  for (const Site& site : process.sites) {
    if (site.status != Status::kHeld || site.IsFinding() || site.kind->Is(kSampled)) continue;
    Sums& sums = by_keeper[site.held_by];
    sums.count += site.totals.count;
    // A pool's blocks are counted in its buffers.
    if (site.kind->Is(kBorrowed)) continue;
    sums.plain += site.totals.owned_bytes;
    (site.kind == &Info(Kind::kVmmHandle)    ? sums.in_handles
     : site.kind == &Info(Kind::kVmmMapping) ? sums.in_mappings
                                             : sums.plain) += site.totals.bytes;
  }
  std::vector<Kept> kept;
  kept.reserve(by_keeper.size());
  for (const auto& [keeper, sums] : by_keeper)
    kept.push_back(
        {std::string(keeper), sums.count, sums.plain + std::max(sums.in_handles, sums.in_mappings)});
  return kept;
}

std::vector<Kept> HeapKeptBy(const Process& process) {
  std::map<std::string_view, uint64_t> by_keeper;
  for (const Site& site : process.sites) {
    const uint64_t bytes = site.kind->Is(kSampled) ? site.totals.bytes : site.totals.owned_host_bytes;
    if (site.status == Status::kHeld && !site.growth.growing() && bytes != 0)
      by_keeper[site.held_by] += bytes;
  }
  std::vector<Kept> kept;
  kept.reserve(by_keeper.size());
  for (const auto& [keeper, bytes] : by_keeper) kept.push_back({std::string(keeper), 0, bytes});
  std::ranges::stable_sort(kept, std::greater(), &Kept::bytes);
  return kept;
}

}  // namespace cudaledger::analyzer
