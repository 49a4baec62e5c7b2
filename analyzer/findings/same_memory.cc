// Gathers the VMM sites of each line, and lets the kind with the most memory speak for the others.
#include <array>
#include <tuple>

#include "analyzer/findings/passes.h"
#include "config/settings.h"

namespace cudaledger::analyzer {
namespace {

// On a tie the first speaks.
constexpr Kind kVmmKinds[] = {Kind::kVmmHandle, Kind::kVmmMapping, Kind::kVmmRange};

bool HaveSameCallers(const AttributedStack& one, const AttributedStack& other) {
  return std::ranges::equal(std::span(one.frames).subspan(std::min(one.blame + 1, one.frames.size())),
                            std::span(other.frames).subspan(std::min(other.blame + 1, other.frames.size())));
}

}  // namespace

std::map<size_t, size_t> ExplainSameMemory(std::vector<Site>& sites, bool (*wanted)(const Site&)) {
  struct OfKind {
    std::vector<size_t> sites;
    uint64_t bytes = 0;
  };
  std::map<std::tuple<LineKey, Status, bool>, std::array<OfKind, std::size(kVmmKinds)>> by_line;
  for (size_t number = 0; number < sites.size(); ++number) {
    const Site& site = sites[number];
    const auto* kind = std::ranges::find(kVmmKinds, site.kind, [](Kind each) { return &Info(each); });
    if (kind == std::end(kVmmKinds) || !wanted(site)) continue;
    OfKind& of_kind = by_line[{site.stack.line_key, site.status, site.growth.growing()}][kind - kVmmKinds];
    of_kind.sites.push_back(number);
    if (!site.kind->Is(kAddressesOnly))
      of_kind.bytes += site.status == Status::kReleased ? site.growth.bytes_reached : site.totals.bytes;
  }

  std::map<size_t, size_t> explainers;
  for (const auto& [line, kinds] : by_line) {
    const OfKind& main = *std::ranges::max_element(
        kinds, {}, [](const OfKind& each) { return std::pair(!each.sites.empty(), each.bytes); });
    for (const OfKind& other : kinds) {
      if (&other == &main) continue;
      for (const size_t number : other.sites) {
        const auto twin = std::ranges::find_if(
            main.sites, [&](size_t each) { return HaveSameCallers(sites[each].stack, sites[number].stack); });
        explainers[number] = twin != main.sites.end() ? *twin : main.sites.front();
        sites[number].explained_by = {sites[explainers[number]].id};
      }
    }
  }
  return explainers;
}

}  // namespace cudaledger::analyzer
