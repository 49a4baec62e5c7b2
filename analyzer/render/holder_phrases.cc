// A holder is given as it was at the search, which may be long before the report.
#include "analyzer/render/holder_phrases.h"

#include <fmt/format.h>

#include "analyzer/render/phrases.h"

namespace cudaledger::analyzer {
namespace {

using format::Holding;

constexpr size_t kHoldersShown = 3;
// A loop's variable holds the latest handle, and is no part of the answer.
constexpr uint64_t kSlightShare = 20;

bool IsAtExit(const Process& process, const Holder& holder) {
  return process.search && process.search->trigger == format::Search::kExit &&
         holder.time_us == process.search->time_us;
}

std::string WithArticle(const std::string& noun) {
  return (noun.find_first_of("aeiouAEIO") == 0 || noun == "ndarray" ? "an " : "a ") + noun;
}

}  // namespace

std::string DescribeContainer(const Holder& holder) {
  if (holder.container.empty()) return holder.file;
  return fmt::format("{} with {}{}{}", WithArticle(holder.container),
                     Count(holder.container_size, "entry", "entries"), holder.file.empty() ? "" : ", ",
                     holder.file);
}

std::vector<Holder> HoldersToShow(const Process& process, const Finding& finding) {
  if (process.MainSite(finding).own_use != nullptr) return {};
  std::vector<Holder> holders = HoldersOf(process, finding.sites);
  uint64_t seen = finding.totals.lost;
  for (const Holder& holder : holders) seen += holder.count;
  const bool mostly_gone = !holders.empty() && IsAtExit(process, holders.front()) &&
                           2 * seen < std::max(finding.growth.count_reached, finding.totals.count);
  return mostly_gone ? std::vector<Holder>() : holders;
}

std::vector<HolderRow> HolderRows(const Process& process, const Totals& totals,
                                  const std::vector<Holder>& holders, bool all) {
  Holder sum;
  for (const Holder& holder : holders) sum.count += holder.count, sum.bytes += holder.bytes;
  const auto is_shown = [&](const Holder& holder) {
    return all || &holder == holders.data() ||
           (sum.bytes != 0 ? holder.bytes > sum.bytes / kSlightShare
                           : holder.count > sum.count / kSlightShare);
  };
  const auto shown =
      std::min<size_t>(std::ranges::count_if(holders, is_shown), all ? SIZE_MAX : kHoldersShown);
  std::vector<HolderRow> rows;
  for (const Holder& holder : std::span(holders).first(shown)) {
    const bool holds_nearly_all = shown == 1 && totals.lost == 0 && IsAtExit(process, holder) &&
                                  sum.count - holder.count <= sum.count / kSlightShare;
    std::string details = DescribeContainer(holder);
    if (!holds_nearly_all) {
      details += fmt::format("{}({} of them{})", details.empty() ? "" : "  ", Number(holder.count),
                             IsAtExit(process, holder) ? "" : " at " + Duration(holder.time_us));
    }
    rows.push_back({(holder.type == Holding::kPythonGarbage ? "nothing but a " : "") + holder.path, details});
  }
  return rows;
}

std::string AdviceOnHolder(const Holder& holder) {
  // In the order of Holding::Cause.
  static constexpr const char* kAdvice[] = {
      "",
      "A result that needs gradients keeps its whole graph. Store .detach() or .item() of it, or use "
      "torch.no_grad().",
      "A small view keeps all of the array that it was cut from. Store a copy of it: .clone() or .copy().",
      "An exception keeps the variables of every frame that it passed through. Store its text instead.",
      "A functools cache keeps its arguments and results. Give it a small maxsize, or call cache_clear().",
      "A hook keeps what it refers to until it is removed. Call remove() on the handle that registering it "
      "gave.",
      "A generator or coroutine keeps its variables until it ends. Run it to its end, or close it."};
  static_assert(std::size(kAdvice) == std::size(Holder::kCauseNames));
  if (holder.type == Holding::kPythonGarbage)
    return "Only Python's garbage collector frees a cycle, and it does not see GPU memory fill. Break the "
           "cycle, or call gc.collect().";
  if (holder.type == Holding::kOutsidePython)
    return "No Python variable leads to them. Compiled code has them, or has lost them: an extension, "
           "TorchScript or the framework itself.";
  return kAdvice[holder.cause];
}

std::string HowToFindHolders(const Process& process, const Site& site) {
  if (site.searched && process.search && process.search->trigger == format::Search::kRequest &&
      Seconds(process.search->time_us) >= site.growth.evidence.last_seconds)
    return fmt::format("The search at {} did not find it.", Duration(process.search->time_us));
  if (process.state == State::kRunning)
    return fmt::format("`cudaledger holders {}` looks for it while the program runs.", process.pid);
  return "`cudaledger holders PID` looks for it while the program runs.";
}

}  // namespace cudaledger::analyzer
