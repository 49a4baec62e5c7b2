// Gives the ledger's sites their entries in a report: one for each identity, status and device.
#pragma once

#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "analyzer/attribution/site_cache.h"
#include "analyzer/findings/annotations.h"
#include "analyzer/findings/heap_owners.h"

namespace cudaledger::analyzer {

inline constexpr size_t kNoSite = SIZE_MAX;

// An entry is an index into Process::sites, where it is added when it is first asked for.
class SiteEntries {
 public:
  SiteEntries(const Ledger& ledger, const StackReader& stacks, SiteCache& known,
              const Annotations& annotations, bool keep_handles, Process& process);

  // kNoSite for what was reclaimed from a library that keeps things.
  size_t For(format::SiteId number, Status status, const format::Label* keeping = nullptr);
  size_t Live(format::SiteId number);
  // Also for a site that has nothing left.
  size_t Any(format::SiteId number);
  // kNoSite for a handle that is too old to be reported.
  size_t OfHandle(uint32_t slot);
  // That of the handles inside whose creating call a site's allocations were made, or kNoSite.
  size_t OfHeapOwner(format::SiteId number);
  bool HasLive(format::SiteId number) const { return live_sites_[number] != kNoSite; }
  bool HasHeld(format::SiteId number) const;

  // Adds the handle's name and checkpoint to its entry.
  void Annotate(Site& site, uint32_t slot, const format::Handle& handle) const;

 private:
  const Ledger& ledger_;
  SiteResolver resolver_;
  const Annotations& annotations_;
  const HeapOwners heap_owners_;
  const absl::flat_hash_map<format::SiteId, int> owners_devices_;  // For sites that recorded none.
  const bool keep_handles_;
  Process& process_;
  std::vector<size_t> live_sites_;  // By recorded site.
  absl::flat_hash_map<std::tuple<SiteHash, Status, int>, size_t> entries_;
  absl::flat_hash_map<format::SiteId, size_t> kept_sites_;
  absl::flat_hash_map<format::SiteId, size_t> heap_owner_entries_;
  absl::flat_hash_set<std::pair<size_t, format::SiteId>> made_counted_;
};

}  // namespace cudaledger::analyzer
