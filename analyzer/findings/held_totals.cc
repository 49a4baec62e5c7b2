// Sums held sites, and counts memory once that has both a VMM handle and a mapping.
#include "analyzer/findings/held_totals.h"

#include "config/settings.h"

namespace cudaledger::analyzer {

std::vector<Kept> KeptBy(const Process& process) {
  struct Sums {
    Kept kept;
    uint64_t in_handles = 0, in_mappings = 0;
  };
  std::map<std::string_view, Sums> by_keeper;
  for (const Site& site : process.sites) {
    if (site.status != Status::kHeld || site.IsFinding() || site.kind->Is(kSampled)) continue;
    Sums& sums = by_keeper.try_emplace(site.held_by.name, Sums{{site.held_by}}).first->second;
    sums.kept.count += site.totals.count;
    // A pool's blocks are counted in its buffers.
    if (site.kind->Is(kBorrowed)) continue;
    sums.kept.bytes += site.totals.owned_bytes;
    (site.kind == &Info(Kind::kVmmHandle)    ? sums.in_handles
     : site.kind == &Info(Kind::kVmmMapping) ? sums.in_mappings
                                             : sums.kept.bytes) += site.totals.bytes;
  }
  std::vector<Kept> kept;
  kept.reserve(by_keeper.size());
  for (const auto& [name, sums] : by_keeper)
    kept.emplace_back(sums.kept).bytes += std::max(sums.in_handles, sums.in_mappings);
  return kept;
}

std::vector<Kept> HeapKeptBy(const Process& process) {
  std::map<std::string_view, Kept> by_keeper;
  for (const Site& site : process.sites) {
    const uint64_t bytes = site.kind->Is(kSampled) ? site.totals.bytes : site.totals.owned_host_bytes;
    if (site.status == Status::kHeld && !site.growth.growing() && bytes != 0)
      by_keeper.try_emplace(site.held_by.name, Kept{site.held_by}).first->second.bytes += bytes;
  }
  std::vector<Kept> kept;
  kept.reserve(by_keeper.size());
  for (const auto& [name, sum] : by_keeper) kept.push_back(sum);
  std::ranges::stable_sort(kept, std::greater(), &Kept::bytes);
  return kept;
}

}  // namespace cudaledger::analyzer
