// Names the recorded sites that a report has no other use for.
#include "absl/container/flat_hash_set.h"
#include "analyzer/findings/passes.h"

namespace cudaledger::analyzer {

std::vector<Site> ReleasedCalls(const Ledger& ledger, const StackReader& stacks, SiteCache& known,
                                const Process& process) {
  absl::flat_hash_set<std::pair<SiteHash, int>> listed;
  for (const Site& site : process.sites) listed.emplace(site.id, site.device);
  SiteResolver resolver(ledger, stacks, known);
  std::vector<Site> calls;
  ledger.sites.ForEach([&](uint32_t, const format::Site& record) {
    const KindInfo& kind = ledger.KindOf(record);
    if (record.counters.created.Get() == 0 || kind.Is(kSampled)) return;
    ResolvedSite name = resolver.Resolve(record, kind);
    if (!name.held_by.empty() || !listed.emplace(name.id, record.device).second) return;
    Site& call = calls.emplace_back();
    call.id = name.id;
    call.fingerprint = name.fingerprint;
    call.kind = &kind;
    call.status = Status::kReleased;
    call.device = record.device;
    call.stack = std::move(name.stack);
  });
  return calls;
}

}  // namespace cudaledger::analyzer
