// One pass over the handles, with owners and shared physical memory accounted for.
#include "analyzer/findings/holders.h"
#include "analyzer/findings/passes.h"
#include "analyzer/findings/site_entries.h"
#include "analyzer/growth/forecast.h"

namespace cudaledger::analyzer {
namespace {

class Collector {
 public:
  Collector(const Ledger& ledger, const StackReader& stacks, SiteCache& known, bool keep_handles,
            Process& process)
      : ledger_(ledger),
        stacks_(stacks),
        annotations_(ledger),
        entries_(ledger, stacks, known, annotations_, keep_handles, process),
        since_us_(process.since_us.value_or(0)),
        process_(process),
        kinds_(ledger.sites.slots.size()),
        owners_of_sites_(ledger.sites.slots.size()) {}

  void Run(const History& history) {
    ledger_.sites.ForEach([&](format::SiteId number, const format::Site& site) {
      kinds_[number] = &ledger_.KindOf(site);
      if (MayOwn(number) && (site.flags & format::Site::kOwned) == 0) owners_by_stack_[site.stack] = number;
    });
    ledger_.threads.ForEach([&](uint32_t, const format::Thread& thread) {
      living_threads_[thread.thread] = thread.first_call_us;
    });
    ledger_.contexts.ForEach([&](uint32_t, const format::Context& context) { AddContext(context); });
    ledger_.handles.ForEach([&](uint32_t slot, const format::Handle& handle) {
      if (MayOwn(handle.site) && handle.owner_id() != 0 && handle.owner == 0)
        owners_[handle.owner_id()] = slot;
      if (!kinds_[handle.site]->Is(kCounted) || handle.bytes == 0) return;
      const format::Handle*& oldest = oldest_references_[handle.shared_id()];
      if (oldest == nullptr ||
          std::tuple(handle.time_us(), handle.site) < std::tuple(oldest->time_us(), oldest->site))
        oldest = &handle;
    });
    ledger_.handles.ForEach([&](uint32_t slot, const format::Handle& handle) {
      if (!kinds_[handle.site]->Is(kSampled)) AddHandle(slot, handle);
    });
    ledger_.sites.ForEach([&](format::SiteId number, const format::Site& site) { AddPast(number, site); });
    // The heap's come last, when all that may own them have their entries.
    for (const bool sampled : {false, true}) {
      if (sampled) AddSamples();
      for (const format::SiteId number : history.sites) {
        if (ledger_.sites.Find(number) != nullptr && kinds_[number]->Is(kSampled) == sampled)
          AddHistory(number);
      }
      ledger_.releases.ForEach([&](uint32_t, const format::ReleaseBatch& batch) {
        if (kinds_[batch.site]->Is(kSampled) == sampled) AddReleases(batch);
      });
    }
    CollectHolders(ledger_, stacks_, entries_, process_);
    FinishContexts();
    FinishUnrecorded();
  }

 private:
  // Of a recorded site's live handles: how many have a living owner, and the entry of one such.
  struct Owned {
    uint64_t count = 0;
    size_t owner = kNoSite;
  };

  // A later version's library handles are of kinds that we do not know.
  bool MayOwn(format::SiteId number) const {
    return kinds_[number]->Is(kLibraryHandle) || kinds_[number]->driver_release == nullptr;
  }

  void AddContext(const format::Context& record) {
    contexts_[record.id] = process_.contexts.size();
    Context& context = process_.contexts.emplace_back();
    context.record = record;
    if (const format::Site* opener = ledger_.sites.Find(record.opener))
      context.opener = stacks_.Read(*opener);
  }

  // The handle's bytes, unless the sum named by `scope` already has the memory behind it.
  uint64_t BytesOnce(const format::Handle& handle, const void* scope, size_t index = 0) {
    if (kinds_[handle.site]->Is(kAddressesOnly)) return 0;
    if (handle.shared_id() == 0 || handle.bytes == 0) return handle.bytes;
    uint64_t& counted = counted_[{scope, index, handle.shared_id()}];
    return std::max(handle.bytes, counted) - std::exchange(counted, std::max(handle.bytes, counted));
  }

  void AddHandle(uint32_t slot, const format::Handle& handle) {
    const KindInfo& kind = *kinds_[handle.site];
    const uint64_t distinct = BytesOnce(handle, &process_);
    const uint64_t lent = std::min(annotations_.Lent(handle, kind), distinct);
    if (kind.Is(kOnDevice | kOnHost)) {
      const bool on_host =
          kind.Is(kOnHost) || (handle.shared_id() != 0 && ledger_.sites.slots[handle.site].device < 0);
      (on_host ? process_.host_bytes : process_.device_bytes) += distinct;
    }
    const bool is_context = kind.Is(Kind::kContext, Kind::kPrimaryContext);
    const auto context = contexts_.find(handle.context());
    if (context != contexts_.end() && !is_context && kind.Is(kEndsWithContext)) {
      AddAmount(process_.contexts[context->second].contents,
                {&kind, 1, BytesOnce(handle, &contexts_, context->second)});
    }
    if (const auto owner = owners_.find(handle.owner); owner != owners_.end()) {
      const size_t entry = entries_.OfHandle(owner->second);
      if (entry == kNoSite) return;
      process_.sites[entry].totals.footprint += distinct - lent;
      owners_of_sites_[handle.site] = {owners_of_sites_[handle.site].count + 1, entry};
      const uint64_t bytes = BytesOnce(handle, &owners_, entry);
      process_.sites[entry].totals.owned_bytes += bytes;
      return AddAmount(process_.sites[entry].totals.owned, {&kind, 1, bytes});
    }

    const size_t entry = entries_.OfHandle(slot);
    if (entry == kNoSite) return;
    Site& site = process_.sites[entry];
    site.totals.footprint += distinct - lent;
    site.totals.lent_bytes += lent;
    ++site.totals.count;
    NoteLaunch(site, ledger_.sites.slots[handle.site]);
    const bool further_reference =
        kind.Is(kCounted) && handle.shared_id() != 0 && oldest_references_[handle.shared_id()] != &handle;
    const uint64_t bytes = further_reference || kind.Is(kAddressesOnly) ? 0 : handle.bytes;
    site.totals.bytes += bytes;
    site.ages.live.push_back({Seconds(handle.time_us()), 1, static_cast<double>(bytes)});
    if (const auto asked = static_cast<double>(handle.bytes); IsRounded(kind))
      site.totals.rounding_bytes += static_cast<uint64_t>(std::max(Rounded(asked) - asked, 0.0));
    site.totals.reserved_bytes += kind.Is(kAddressesOnly) ? handle.bytes : 0;
    if (context != contexts_.end() && is_context) contexts_of_sites_.emplace(entry, context->second);
    entries_.Annotate(site, slot, handle);

    if (threads_of_sites_.emplace(entry, handle.thread).second) site.threads.push_back(handle.thread);
    // Thread IDs are reused, so the living one must be old enough.
    const auto thread = living_threads_.find(handle.thread);
    if (thread != living_threads_.end() && thread->second <= handle.time_us()) site.threads_ended = false;
  }

  void AddSamples() {
    absl::flat_hash_map<size_t, uint64_t> sixteenths;
    ledger_.handles.ForEach([&](uint32_t slot, const format::Handle& sample) {
      if (!kinds_[sample.site]->Is(kSampled)) return;
      process_.heap.bytes += sample.bytes;
      if (sample.time_us() < since_us_) return;
      const auto library = owners_.find(sample.owner);
      const size_t owner =
          library != owners_.end() ? entries_.OfHandle(library->second) : entries_.OfHeapOwner(sample.site);
      if (owner != kNoSite && process_.sites[owner].totals.count != 0) {
        owners_of_sites_[sample.site] = {owners_of_sites_[sample.site].count + 1, owner};
        process_.sites[owner].totals.owned_host_bytes += sample.bytes;
        process_.sites[owner].totals.footprint += sample.bytes;
        return;
      }
      const size_t entry = entries_.Live(sample.site);
      Site& site = process_.sites[entry];
      ++site.totals.samples;
      site.ages.live.push_back({Seconds(sample.time_us()), 1, static_cast<double>(sample.bytes)});
      site.totals.bytes += sample.bytes;
      site.totals.footprint += sample.bytes;
      site.totals.count =
          ((sixteenths[entry] += sample.weight_in_sixteenths()) + format::Handle::kSixteenths / 2) /
          format::Handle::kSixteenths;
      entries_.Annotate(site, slot, sample);
    });
  }

  // They may all have been released, so by themselves they make no finding.
  void AddUnrecorded(format::SiteId number, uint64_t count) {
    if (entries_.HasLive(number)) process_.sites[entries_.Live(number)].totals.unrecorded += count;
    unrecorded_.emplace_back(count, number);
  }

  void FinishUnrecorded() {
    constexpr size_t kMaxNamed = 256;
    std::ranges::sort(unrecorded_, std::greater());
    unrecorded_.resize(std::min(unrecorded_.size(), kMaxNamed));
    for (const auto& [count, number] : unrecorded_)
      AddCallAmount(process_.unrecorded,
                    {stacks_.Read(ledger_.sites.slots[number]), {kinds_[number], count}});
    std::ranges::stable_sort(process_.unrecorded, std::greater(),
                             [](const CallAmount& each) { return each.amount.count; });
  }

  void NoteLaunch(Site& site, const format::Site& record) const {
    if ((record.flags & format::Site::kLaunched) != 0 && !site.launch)
      site.launch = std::make_shared<AttributedStack>(
          stacks_.Read(record.launch_stack(), "cuGraphLaunch", record.lookup));
  }

  void AddPast(format::SiteId number, const format::Site& record) {
    const format::Site::Counters& counters = record.counters;
    if (kinds_[number]->Is(kOnDevice) && counters.created.Get() != 0 && record.device >= 0) {
      devices_in_use_.insert(record.device);
      if (!kinds_[number]->Is(kEndsWithContext)) devices_used_without_context_.insert(record.device);
    }
    if (const uint64_t unrecorded = counters.unrecorded.Get()) AddUnrecorded(number, unrecorded);
    if (counters.reclaimed.Get() == 0 || !annotations_.ReclaimedSince(number, since_us_)) return;
    const size_t entry = entries_.For(number, Status::kReclaimed);
    if (entry == kNoSite) return;
    process_.sites[entry].totals.count += counters.reclaimed.Get();
    process_.sites[entry].totals.bytes += counters.reclaimed_bytes.Get();
  }

  // A history does not say which handles had a living owner, so it goes where most of them are now.
  void AddHistory(format::SiteId number) {
    const format::Site* record = ledger_.sites.Find(number);
    const bool sampled = kinds_[number]->Is(kSampled);
    const Owned& owned = owners_of_sites_[number];
    const uint64_t alive = record->counters.created.Get() - record->counters.ended.Get();
    const auto by_stack = owners_by_stack_.find(record->owner_stack());
    const bool has_orphans = entries_.HasHeld(number);
    size_t owner = kNoSite;
    if (owned.count != 0 && (2 * owned.count >= alive || !has_orphans)) {
      owner = owned.owner;
    } else if ((record->flags & format::Site::kOwned) != 0 && !has_orphans &&
               by_stack != owners_by_stack_.end()) {
      owner = entries_.Any(by_stack->second);
    } else if (sampled) {
      owner = entries_.OfHeapOwner(number);
    }
    Site& site = process_.sites[owner != kNoSite ? owner : entries_.Any(number)];
    NoteLaunch(site, *record);
    if (owner != kNoSite && !sampled) return site.owned_records.push_back({number, kinds_[number]});
    (owner == kNoSite ? site.records : site.owned_host_records).push_back(number);
  }

  void AddReleases(const format::ReleaseBatch& batch) {
    const format::Site& record = ledger_.sites.slots[batch.site];
    if ((record.flags & format::Site::kOwned) != 0) return;
    if (kinds_[batch.site]->Is(kSampled) && entries_.OfHeapOwner(batch.site) != kNoSite) return;
    Ages& ages = process_.sites[entries_.Any(batch.site)].ages;
    ages.last_releases_life =
        std::max(ages.last_releases_life, Seconds(batch.counters.longest_life_us.Get()));
    ages.last_releases_at = std::max(ages.last_releases_at, Seconds(batch.start_us));
    if (batch.site_created != record.counters.created.Get()) return;
    // Only the first and the last creation time of a batch are known.
    const auto count = static_cast<double>(batch.counters.count.Get());
    const double bytes =
        kinds_[batch.site]->Is(kAddressesOnly) ? 0 : static_cast<double>(batch.counters.bytes.Get());
    for (const format::Counter& created_us :
         {batch.counters.first_created_us, batch.counters.last_created_us}) {
      if (created_us.Get() >= since_us_)
        ages.last_releases.push_back({Seconds(created_us.Get()), count / 2, bytes / 2});
    }
  }

  void FinishContexts() {
    const bool knows_handles = !ledger_.MetadataOf(format::kMetadataContextUse).empty();
    for (Context& context : process_.contexts) {
      const int device = context.record.device;
      const auto use = static_cast<format::ContextUse>(context.record.counters.used.Get());
      if (use == format::ContextUse::kDeviceMemory || devices_used_without_context_.contains(device))
        continue;
      context.unused =
          knows_handles && use == format::ContextUse::kNothing && ledger_.header.status.gaps.Get() == 0;
      // Any other sort of context is a finding already, if it is still there.
      context.stray = devices_in_use_.size() > (devices_in_use_.contains(device) ? 1 : 0) ||
                      (context.unused && context.record.primary != 0 && !devices_in_use_.empty());
    }
    std::set<size_t> charged;
    for (const auto& [entry, number] : contexts_of_sites_) {
      const Context& context = process_.contexts[number];
      Totals& totals = process_.sites[entry].totals;
      totals.device_cost += context.record.device_cost;
      if (charged.insert(number).second) totals.footprint += context.record.device_cost;
      totals.host_cost += context.record.host_cost;
      totals.unused_contexts += context.unused ? 1 : 0;
      for (const Amount& amount : context.contents) AddAmount(totals.contents, amount);
    }
    std::ranges::sort(process_.contexts, {},
                      [](const Context& context) { return std::tuple(!context.stray, context.record.id); });
  }

  const Ledger& ledger_;
  const StackReader& stacks_;
  const Annotations annotations_;
  SiteEntries entries_;
  const uint64_t since_us_;
  Process& process_;
  // By recorded site.
  std::vector<const KindInfo*> kinds_;
  std::vector<Owned> owners_of_sites_;

  absl::flat_hash_map<format::ObjectId, uint32_t> owners_;  // By Handle::object: the slot.
  absl::flat_hash_map<format::StackId, format::SiteId> owners_by_stack_;
  // By Handle::object: the reference that the bytes are listed under.
  absl::flat_hash_map<format::ObjectId, const format::Handle*> oldest_references_;
  absl::flat_hash_map<format::ContextId, size_t> contexts_;
  absl::flat_hash_map<uint32_t, uint64_t> living_threads_;
  absl::flat_hash_map<std::tuple<const void*, size_t, uint32_t>, uint64_t> counted_;
  std::set<std::pair<size_t, size_t>> contexts_of_sites_;
  absl::flat_hash_set<std::pair<size_t, uint32_t>> threads_of_sites_;
  std::vector<std::pair<uint64_t, format::SiteId>> unrecorded_;
  absl::flat_hash_set<int> devices_in_use_;
  absl::flat_hash_set<int> devices_used_without_context_;
};

}  // namespace

void CollectSites(const Ledger& ledger, const History& history, const StackReader& stacks, SiteCache& known,
                  bool keep_handles, Process& process) {
  Collector(ledger, stacks, known, keep_handles, process).Run(history);
  for (Site& site : process.sites) {
    std::ranges::sort(site.handles, {}, [](const format::Handle& handle) {
      return std::tuple(handle.time_us(), handle.value);
    });
  }
}

}  // namespace cudaledger::analyzer
