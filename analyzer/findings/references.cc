// Follows a site to the handles that it took references to, and from those to all other calls on them.
#include <tuple>

#include "analyzer/attribution/stack_hashes.h"
#include "analyzer/findings/passes.h"

namespace cudaledger::analyzer {
namespace {

using format::References;

struct CountedCall {
  const References* record;
  AttributedStack stack;
};

// Every copy of the runtime takes its own reference to the primary context, wherever it first needs one.
std::vector<ReferenceCall> SumByLine(const std::vector<const CountedCall*>& calls, const KindInfo& kind) {
  std::vector<ReferenceCall> sums;
  std::map<std::tuple<bool, LineKey, std::string>, size_t> by_line;
  for (const CountedCall* call : calls) {
    const bool release = call->record->action == References::kRelease;
    const bool runtime = kind.Is(kRuntimeKeeps) && call->stack.through_runtime;
    const auto [entry, fresh] = by_line.try_emplace(
        {release, runtime ? LineKey{} : call->stack.line_key, runtime ? "" : call->stack.api}, sums.size());
    if (fresh) sums.push_back({release, runtime, call->stack});
    sums[entry->second].count += call->record->counters.count.Get();
  }
  std::ranges::stable_sort(sums, std::greater(), [](const ReferenceCall& each) {
    return std::tuple(!each.release, !each.by_runtime, each.count);
  });
  return sums;
}

}  // namespace

void AddReferences(const Ledger& ledger, const StackReader& stacks, Process& process) {
  const auto is_wanted = [](const Site& site) { return site.IsFinding() && site.kind->Is(kCounted); };
  if (std::ranges::none_of(process.sites, is_wanted)) return;

  // Handles that never had a second reference need no list: each release undid their one creation.
  std::set<format::SiteId> shared;
  ledger.references.ForEach([&](uint32_t, const References& record) {
    if (record.action == References::kRetain) shared.insert(record.first);
  });
  std::multimap<format::SiteId, CountedCall> by_first;
  std::map<std::pair<SiteHash, int>, std::set<format::SiteId>> firsts_by_site;
  ledger.references.ForEach([&](uint32_t, const References& record) {
    const format::Site* site = ledger.sites.Find(record.site);
    if (site == nullptr || !shared.contains(record.first)) return;
    const AttributedStack& stack =
        by_first.insert({record.first, {&record, stacks.Read(*site)}})->second.stack;
    firsts_by_site[{IdOf(stack, ledger.String(site->kind)), site->device}].insert(record.first);
  });

  for (Site& site : process.sites) {
    if (!is_wanted(site)) continue;
    std::vector<const CountedCall*> calls;
    for (const format::SiteId first : firsts_by_site[{site.id, site.device}]) {
      for (auto [call, end] = by_first.equal_range(first); call != end; ++call)
        calls.push_back(&call->second);
    }
    site.references = SumByLine(calls, *site.kind);
    if (std::ranges::count(site.references, false, &ReferenceCall::by_runtime) < 2) site.references.clear();
  }
}

}  // namespace cudaledger::analyzer
