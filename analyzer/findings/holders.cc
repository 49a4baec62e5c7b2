// Gives each site the records of its latest search, and turns native addresses into paths.
#include "analyzer/findings/holders.h"

#include <fmt/format.h>

namespace cudaledger::analyzer {
namespace {

using format::Holding;

class PathBuilder {
 public:
  PathBuilder(const Ledger& ledger, const StackReader& stacks) : ledger_(ledger), stacks_(stacks) {}

  std::string PathOf(const Holding& holding) const {
    const std::string place = PlaceOf(holding.block);
    if (holding.block == 0) return RootOf(holding);
    return fmt::format("{} -> {}{}", RootOf(holding), holding.in_buffer != 0 ? "buffer" : "heap block",
                       place.empty() ? "" : " made " + place);
  }

 private:
  AttributedStack Read(format::StackId stack) const {
    return stacks_.Read(stack, "", format::LookupMethod::kExport);
  }

  std::string PlaceOf(format::StackId stack_id) const {
    const AttributedStack stack = Read(stack_id);
    const Frame* frame = stack.Blamed();
    if (frame == nullptr) return "";
    if (frame->IsUserCode() && frame->line != 0)
      return fmt::format("at {}:{}", FileName(frame->file), frame->line);
    return "in " + (frame->function.empty() ? std::string(frame->module->title()) : frame->function);
  }

  // Empty if the stack is.
  std::string VariableOf(format::StackId stack) const {
    const format::Frame* record = ledger_.frames.Find(stack);
    Binary* binary = record == nullptr ? nullptr : stacks_.BinaryOf(*record);
    if (binary == nullptr) return "";
    const std::string& name = binary->FramesAt(record->offset).back().function;
    return name.empty() ? fmt::format("a variable of {}", binary->title()) : name;
  }

  std::string VariablesOf(const Holding& holding) const {
    const std::string first = VariableOf(holding.root);
    const std::string last = VariableOf(holding.last_root);
    return last.empty() || last == first ? first : fmt::format("the variables from {} to {}", first, last);
  }

  std::string RootOf(const Holding& holding) const {
    const std::string_view name = ledger_.String(holding.name);
    switch (holding.type) {
      case Holding::kPythonName:
        return std::string(name);
      case Holding::kPythonGarbage:
        return fmt::format("garbage cycle -> {}", name);
      case Holding::kOutsidePython:
        return "nothing in Python";
      case Holding::kGlobal:
        return holding.root != 0 ? VariablesOf(holding) : "a global variable";
      case Holding::kThreadLocal:
        return fmt::format("{} of thread {}", holding.root != 0 ? VariablesOf(holding) : "thread-local data",
                           name);
      case Holding::kStack: {
        const AttributedStack stack = Read(holding.root);
        const Frame* frame = stack.Blamed();
        if (frame == nullptr || frame->function.empty()) return fmt::format("the stack of thread {}", name);
        return fmt::format("the stack of {} in thread {}", frame->function, name);
      }
      case Holding::kMapping:
        return holding.root != 0 ? "memory mapped " + PlaceOf(holding.root) : "mapped memory";
      case Holding::kDriver:
        return "the CUDA driver";
      default:
        return "other memory";
    }
  }

  const Ledger& ledger_;
  const StackReader& stacks_;
};

Holder HolderOf(const Ledger& ledger, const Holding& holding, std::string path) {
  return {holding.type < std::size(Holder::kTypeNames) ? holding.type : Holding::kElsewhere,
          holding.cause < std::size(Holder::kCauseNames) ? holding.cause : Holding::kNoCause,
          std::move(path),
          holding.count,
          holding.bytes,
          holding.time_us,
          std::string(ledger.String(holding.file)),
          std::string(ledger.String(holding.container)),
          holding.container_size};
}

// A library may keep its handles in any form, and what the program keeps on purpose needs no pointer.
void CountLost(const Ledger& ledger, SiteEntries& entries, Process& process) {
  absl::flat_hash_set<uint32_t> counted;
  ledger.lost.ForEach([&](uint32_t, const format::LostHandle& lost) {
    const format::Handle* handle = ledger.handles.Find(lost.slot);
    if (handle == nullptr || !lost.Fits(*handle) || !counted.insert(lost.slot).second) return;
    const size_t entry = entries.OfHandle(lost.slot);
    if (entry == kNoSite) return;
    Site& site = process.sites[entry];
    site.all_decided &= site.held_by.empty();
    site.totals.lost += site.held_by.empty() ? 1 : 0;
  });
}

}  // namespace

void CollectHolders(const Ledger& ledger, const StackReader& stacks, SiteEntries& entries, Process& process) {
  const format::Search* search = ledger.LatestSearch();
  if (search == nullptr) return;
  process.search = {search->trigger,
                    search->time_us,
                    search->pause_us,
                    search->duration_us,
                    (search->parts & format::Search::kPython) != 0,
                    (search->parts & format::Search::kNative) != 0,
                    std::string(ledger.String(search->python_problem)),
                    std::string(ledger.String(search->native_problem))};
  absl::flat_hash_map<format::SiteId, uint32_t> latest;
  ledger.holdings.ForEach([&](uint32_t, const Holding& holding) {
    if (holding.search <= search->version && ledger.sites.Find(holding.site) != nullptr &&
        entries.HasLive(holding.site))
      latest[holding.site] = std::max(latest[holding.site], holding.search);
  });
  const PathBuilder paths(ledger, stacks);
  ledger.holdings.ForEach([&](uint32_t, const Holding& holding) {
    if (holding.site == 0 && holding.search == search->version && holding.type > Holding::kNothing)
      process.older_holders.push_back(HolderOf(ledger, holding, paths.PathOf(holding)));
    if (const auto known = latest.find(holding.site);
        known == latest.end() || known->second != holding.search)
      return;
    Site& site = process.sites[entries.Live(holding.site)];
    site.searched = true;
    site.all_decided &= holding.type != Holding::kUndecided && holding.type != Holding::kOutsidePython;
    if (holding.type > Holding::kNothing)
      site.holders.push_back(HolderOf(ledger, holding, paths.PathOf(holding)));
  });
  for (Site& site : process.sites) MergeHolders(site.holders);
  MergeHolders(process.older_holders);
  CountLost(ledger, entries, process);
}

}  // namespace cudaledger::analyzer
