// Names each recorded site once, and remembers its entries.
#include "analyzer/findings/site_entries.h"

namespace cudaledger::analyzer {
namespace {

// A library may borrow a context for one call, and leave none current. Its handle is then on the device of
// what it owns; on none, if the handles of one site differ in that.
absl::flat_hash_map<format::SiteId, int> DevicesOfOwners(const Ledger& ledger) {
  absl::flat_hash_set<format::SiteId> unplaced;
  ledger.sites.ForEach([&](format::SiteId number, const format::Site& site) {
    if (site.device < 0 && ledger.KindOf(site).Is(kLibraryHandle)) unplaced.insert(number);
  });
  if (unplaced.empty()) return {};
  absl::flat_hash_map<format::ObjectId, format::SiteId> owners;
  ledger.handles.ForEach([&](uint32_t, const format::Handle& handle) {
    if (handle.owner_id() != 0 && unplaced.contains(handle.site)) owners[handle.owner_id()] = handle.site;
  });
  absl::flat_hash_map<format::SiteId, int> devices;
  ledger.handles.ForEach([&](uint32_t, const format::Handle& handle) {
    const auto owner = owners.find(handle.owner);
    const int device = ledger.sites.slots[handle.site].device;
    if (owner == owners.end() || device < 0) return;
    if (int& known = devices.try_emplace(owner->second, device).first->second; known != device) known = -1;
  });
  return devices;
}

void AddLifetimes(const format::Site& record, Ages& ages) {
  ages.has_released |= record.counters.ended.Get() != 0;
  const double longest = Seconds(record.counters.longest_life_us.Get());
  if (longest <= ages.longest_life) return;
  ages.longest_life = longest;
  ages.doubled_at = Seconds(record.counters.doubled_us.Get());
}

}  // namespace

SiteEntries::SiteEntries(const Ledger& ledger, const StackReader& stacks, SiteCache& known,
                         const Annotations& annotations, bool keep_handles, Process& process)
    : ledger_(ledger),
      resolver_(ledger, stacks, known),
      annotations_(annotations),
      heap_owners_(ledger),
      owners_devices_(DevicesOfOwners(ledger)),
      keep_handles_(keep_handles),
      process_(process),
      live_sites_(ledger.sites.slots.size(), kNoSite) {
  // Growing the list would hold it twice. What is not used is never touched.
  process.sites.reserve(ledger.sites.slots.size());
}

size_t SiteEntries::For(format::SiteId number, Status status, const format::Label* keeping) {
  const format::Site& record = ledger_.sites.slots[number];
  Site site;
  site.kind = &ledger_.KindOf(record);
  const auto inferred = owners_devices_.find(number);
  site.device = inferred != owners_devices_.end() ? inferred->second : record.device;
  ResolvedSite name = resolver_.Resolve(record, *site.kind);
  site.stack = std::move(name.stack);
  site.held_by = std::move(name.held_by);
  if ((site.held_by.empty() || site.kind->pool != nullptr) &&
      (keeping != nullptr || (record.flags & format::Site::kKept) != 0)) {
    site.held_by = {OwningLibrary::kProgram, "the program"};
    site.kept_because = ledger_.String(keeping != nullptr ? keeping->reason : record.kept_reason());
  }
  site.reclaimed = status == Status::kReclaimed;
  if (!site.held_by.empty() && status == Status::kReclaimed) return kNoSite;
  site.status = site.held_by.empty() || status == Status::kReleased ? status : Status::kHeld;
  site.id = name.id;
  for (const Status other : {Status::kUnreleased, Status::kHeld, Status::kReclaimed}) {
    const auto entry = entries_.find({site.id, other, site.device});
    if (status != Status::kReleased || entry == entries_.end()) continue;
    AddLifetimes(record, process_.sites[entry->second].ages);
    return entry->second;
  }
  site.fingerprint = name.fingerprint;
  site.threads_ended = status == Status::kUnreleased;
  const auto [entry, fresh] =
      entries_.try_emplace({site.id, site.status, site.device}, process_.sites.size());
  if (fresh) process_.sites.push_back(std::move(site));
  if (made_counted_.emplace(entry->second, number).second) {
    process_.sites[entry->second].totals.made += record.counters.created.Get();
    AddLifetimes(record, process_.sites[entry->second].ages);
  }
  return entry->second;
}

size_t SiteEntries::Live(format::SiteId number) {
  if (live_sites_[number] == kNoSite) live_sites_[number] = For(number, Status::kUnreleased);
  return live_sites_[number];
}

size_t SiteEntries::OfHandle(uint32_t slot) {
  const format::Handle& handle = ledger_.handles.slots[slot];
  if (handle.time_us() < process_.since_us.value_or(0)) return kNoSite;
  const format::Label* label = annotations_.LabelOf(slot, handle);
  if (label == nullptr || label->kept == 0) return Live(handle.site);
  const auto [entry, fresh] = kept_sites_.try_emplace(handle.site);
  if (fresh) entry->second = For(handle.site, Status::kUnreleased, label);
  return entry->second;
}

void SiteEntries::Annotate(Site& site, uint32_t slot, const format::Handle& handle) const {
  const format::Label* label = annotations_.LabelOf(slot, handle);
  const std::string_view name = label == nullptr ? "" : label->name.view();
  if (keep_handles_) {
    site.handles.push_back({handle, std::string(name)});
    if (site.kind->Is(kSampled)) site.handles.back().context_or_weight = 0;
  }
  if (!name.empty()) {
    ++site.named;
    site.names.emplace(name);
    if (site.names.size() > Site::kMaxNames) site.names.erase(std::prev(site.names.end()));
  }
  const std::vector<Checkpoint>& checkpoints = process_.checkpoints;
  const auto next = std::ranges::upper_bound(checkpoints, handle.time_us(), {}, &Checkpoint::time_us);
  if (next != checkpoints.begin()) ++site.made_after[static_cast<size_t>(next - checkpoints.begin()) - 1];
}

size_t SiteEntries::OfHeapOwner(format::SiteId number) {
  const auto [known, fresh] = heap_owner_entries_.try_emplace(number, kNoSite);
  if (!fresh) return known->second;
  for (const format::SiteId maker : heap_owners_.Of(ledger_.sites.slots[number])) {
    const auto kept = kept_sites_.find(maker);
    const size_t entry =
        live_sites_[maker] == kNoSite && kept != kept_sites_.end() ? kept->second : live_sites_[maker];
    if (known->second == kNoSite ||
        (entry != kNoSite && process_.sites[entry].totals.count > process_.sites[known->second].totals.count))
      known->second = entry;
  }
  return known->second;
}

size_t SiteEntries::Any(format::SiteId number) {
  if (live_sites_[number] == kNoSite) live_sites_[number] = For(number, Status::kReleased);
  return live_sites_[number];
}

bool SiteEntries::HasHeld(format::SiteId number) const {
  return live_sites_[number] != kNoSite && process_.sites[live_sites_[number]].status == Status::kHeld;
}

}  // namespace cudaledger::analyzer
