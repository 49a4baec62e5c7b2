// Lists the variables that hold the most, apart from any finding.
#include <fmt/format.h>

#include <numeric>

#include "analyzer/render/holder_phrases.h"
#include "analyzer/render/phrases.h"
#include "analyzer/render/text/blocks.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kLargestHoldersShown = 5;

void PrintHolderList(Page& page, const std::string& title, std::span<const Holder> holders,
                     const char* noun) {
  if (holders.empty()) return;
  page.BlankLine();
  page.Line(title, Page::kStrong);
  for (const Holder& holder :
       holders.first(std::min(holders.size(), page.options().all ? SIZE_MAX : kLargestHoldersShown))) {
    const std::string container = DescribeContainer(holder);
    page.Line(fmt::format("  {}{}: {}{}{}", holder.bytes != 0 ? Size(holder.bytes) + " in " : "",
                          Count(holder.count, noun), holder.path, container.empty() ? "" : "  ", container));
  }
  page.BlankLine();
}

// "tensor" or the like, if all those that have holders are of one kind.
const char* NounFor(const Process& process, std::span<const size_t> sites) {
  std::set<const KindInfo*> kinds;
  for (const size_t site : sites) {
    if (!process.sites[site].holders.empty()) kinds.insert(process.sites[site].kind);
  }
  return kinds.size() == 1 && (*kinds.begin())->pool != nullptr ? (*kinds.begin())->singular : "handle";
}

}  // namespace

void PrintOlderHolders(Page& page, const Process& process) {
  if (process.since_us) return;
  const auto pool =
      std::ranges::find_if(process.pools, [](const Pool& each) { return each.blocks != nullptr; });
  const char* noun = pool != process.pools.end() ? pool->blocks->singular : "array";
  PrintHolderList(page, fmt::format("What holds the {}s that were made before attaching:", noun),
                  process.older_holders, noun);
}

void PrintLargestHolders(Page& page, const Process& process, const std::set<size_t>& shown) {
  std::vector<size_t> sites(process.sites.size());
  std::iota(sites.begin(), sites.end(), 0);
  std::erase_if(sites, [&](size_t site) { return process.sites[site].serves_pool || shown.contains(site); });
  const bool has_answer = !shown.empty();
  std::vector<Holder> holders = HoldersOf(process, sites);
  std::erase_if(holders, [&](const Holder& holder) { return holder.time_us != process.search->time_us; });
  if (!sites.empty() && !has_answer && holders.empty() && (process.older_holders.empty() || process.since_us))
    page.Line("No variable was found that holds a handle.");
  PrintHolderList(page,
                  fmt::format("What {}holds the most {}:", has_answer ? "else " : "",
                              process.attached ? "of what was made since attaching" : "now"),
                  holders, NounFor(process, sites));
}

}  // namespace cudaledger::analyzer
