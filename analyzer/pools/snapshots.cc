// Reads the records of who held a pool.
#include "analyzer/pools/passes.h"

namespace cudaledger::analyzer {

std::vector<const format::PoolSnapshot*> LatestSnapshots(const Ledger& ledger) {
  std::map<std::tuple<format::StringId, int, format::SiteId>, const format::PoolSnapshot*> latest;
  ledger.pool_snapshots.ForEach([&](uint32_t, const format::PoolSnapshot& snapshot) {
    const format::PoolSnapshot*& known = latest[{snapshot.kind, snapshot.device, snapshot.failed_site}];
    if (known == nullptr || known->version < snapshot.version) known = &snapshot;
  });
  std::vector<const format::PoolSnapshot*> snapshots;
  snapshots.reserve(latest.size());
  for (const auto& [key, snapshot] : latest) snapshots.push_back(snapshot);
  return snapshots;
}

}  // namespace cudaledger::analyzer
