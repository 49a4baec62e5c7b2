// Follows the references between tables, and sets the counters against the records.
#include "analyzer/ledger/consistency.h"

#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "config/settings.h"

namespace cudaledger::analyzer {

size_t DropDangling(Ledger& ledger) {
  size_t dropped = 0;
  const auto keep_if = [&](auto& table, auto sound) {
    for (size_t number = 1; number < table.slots.size(); ++number) {
      if (table.slots[number].checksum == 0 || sound(table.slots[number], number)) continue;
      table.slots[number].checksum = 0;
      ++dropped;
    }
  };
  keep_if(ledger.frames, [](const format::Frame& frame, size_t number) { return frame.caller < number; });
  keep_if(ledger.sites, [&](const format::Site& site, size_t) {
    dropped += site.stack != 0 && ledger.frames.Find(site.stack) == nullptr ? 1 : 0;
    return !ledger.String(site.kind).empty() && !ledger.String(site.api).empty();
  });
  keep_if(ledger.handles,
          [&](const format::Handle& handle, size_t) { return ledger.sites.Find(handle.site) != nullptr; });
  keep_if(ledger.releases, [&](const format::ReleaseBatch& batch, size_t) {
    return ledger.sites.Find(batch.site) != nullptr;
  });
  keep_if(ledger.errors, [&](const format::Error& error, size_t) {
    return ledger.sites.Find(error.site) != nullptr && !ledger.String(error.type).empty();
  });
  return dropped;
}

void AddThreadCounters(Ledger& ledger) {
  const auto add = [](format::Counter& counter, uint64_t amount) {
    counter.Set(std::min(counter.Get() + amount, format::Counter::kLimit - 1));
  };
  absl::flat_hash_map<format::SiteId, uint64_t> bytes;
  std::exchange(ledger.thread_counters, {}).ForEach([&](uint32_t, const format::ThreadCounters& record) {
    if (ledger.sites.Find(record.site) == nullptr) return;
    format::Site::Counters& counters = ledger.sites.slots[record.site].counters;
    add(counters.created, record.counters.created.Get());
    add(counters.ended, record.counters.ended.Get());
    bytes[record.site] += record.counters.live_bytes.Get();
  });
  for (const auto& [site, sum] : bytes)
    add(ledger.sites.slots[site].counters.live_bytes, format::UnwrapBytes(sum));
}

size_t CountVanished(const Ledger& ledger) {
  int64_t missing = 0;
  ledger.sites.ForEach([&](uint32_t, const format::Site& site) {
    const uint64_t made = site.counters.created.Get();
    missing += static_cast<int64_t>(
        std::min<uint64_t>(made - std::min(made, site.counters.ended.Get()), UINT32_MAX));
  });
  ledger.handles.ForEach([&](uint32_t, const format::Handle&) { --missing; });
  ledger.threads.ForEach([&](uint32_t, const format::Thread&) { --missing; });
  return missing > 0 && ledger.header.status.gaps.Get() == 0 ? static_cast<size_t>(missing) : 0;
}

void DropOutdated(Ledger& ledger) {
  std::vector<format::Handle*> newest_first;
  for (format::Handle& handle : ledger.handles.slots) {
    if (handle.checksum != 0 && handle.object == 0) newest_first.push_back(&handle);
  }
  std::ranges::stable_sort(newest_first, std::greater(), &format::Handle::time_us);
  absl::flat_hash_set<std::tuple<uint64_t, uint32_t, format::StringId>> seen;
  const std::string_view primary = Info(Kind::kPrimaryContext).name;
  for (format::Handle* handle : newest_first) {
    const format::StringId kind = ledger.sites.slots[handle->site].kind;
    if (!seen.emplace(handle->value, handle->context(), kind).second && ledger.String(kind) != primary)
      handle->checksum = 0;
  }
}

}  // namespace cudaledger::analyzer
