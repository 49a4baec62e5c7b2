// Sums held sites, and counts memory once that has both a VMM handle and a mapping.
#include "analyzer/findings/passes.h"

namespace cudaledger::analyzer {

std::vector<HeldTotal> HeldTotalsOf(const Process& process) {
  struct Sums {
    HeldTotal total;
    uint64_t in_handles = 0, in_mappings = 0;
  };
  std::map<std::string_view, Sums> by_library;
  for (const Site& site : process.sites) {
    if (site.status != Status::kHeld || site.IsFinding() || site.kind->Is(kSampled) ||
        site.kind->pool != nullptr || !site.explained_by.empty())
      continue;
    Sums& sums = by_library.try_emplace(site.held_by.name, Sums{{site.held_by}}).first->second;
    sums.total.count += site.totals.count;
    // A pool's blocks are counted in its buffers.
    if (site.kind->Is(kBorrowed)) continue;
    sums.total.bytes += site.totals.owned_bytes;
    (site.kind->Is(Kind::kVmmHandle)    ? sums.in_handles
     : site.kind->Is(Kind::kVmmMapping) ? sums.in_mappings
                                        : sums.total.bytes) += site.totals.bytes;
  }
  std::vector<HeldTotal> totals;
  totals.reserve(by_library.size());
  for (const auto& [name, sums] : by_library)
    totals.emplace_back(sums.total).bytes += std::max(sums.in_handles, sums.in_mappings);
  return totals;
}

std::vector<HeldTotal> HeldHeapTotalsOf(const Process& process) {
  std::map<std::string_view, HeldTotal> by_library;
  for (const Site& site : process.sites) {
    const uint64_t bytes = site.kind->Is(kSampled) ? site.totals.bytes : site.totals.owned_host_bytes;
    if (site.status == Status::kHeld && !site.growth.growing() && bytes != 0)
      by_library.try_emplace(site.held_by.name, HeldTotal{site.held_by}).first->second.bytes += bytes;
  }
  std::vector<HeldTotal> totals;
  totals.reserve(by_library.size());
  for (const auto& [name, sum] : by_library) totals.push_back(sum);
  std::ranges::stable_sort(totals, std::greater(), &HeldTotal::bytes);
  return totals;
}

}  // namespace cudaledger::analyzer
