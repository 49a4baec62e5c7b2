// Counts errors, and notes who held most when a create failed.
#include "preload/ledger/errors.h"

#include <utility>

#include "preload/base/top_n.h"

namespace cudaledger::preload {
namespace {

// Allocators retry in loops. With more sites than this, looking through them all is rationed.
constexpr uint32_t kSitesScannedFreely = 256;
constexpr uint64_t kScanIntervalUs = 100'000;

Key KeyOf(format::ErrorType type, const format::Error& error) {
  return {uint64_t{error.site} << 32 | static_cast<uint32_t>(error.code), static_cast<uint32_t>(type) + 1};
}

using Holder = format::TopSites::Entry;

}  // namespace

bool Errors::IsNew(format::ErrorType type, const format::Error& error) {
  const LockGuard locked(lock_);
  return locked && by_site_.Find(KeyOf(type, error)) == nullptr;
}

void Errors::Add(format::ErrorType type, format::Error error) {
  if (error.site == 0) return;
  const LockGuard locked(lock_);
  if (!locked) return;
  Entry* entry = by_site_.Insert(KeyOf(type, error));
  if (entry == nullptr) return;
  if (entry->error != 0) {
    errors_[entry->error].counters.count.Add(1);
  } else {
    error.type = strings_.Intern(format::kErrorNames[static_cast<size_t>(type)]);
    error.counters.count.Set(1);
    if (error.type != 0) entry->error = errors_.Add(error);
  }
  if (entry->error != 0 && type == format::ErrorType::kFailedCreate) RecordHolders(*entry, error.time_us);
}

void Errors::RecordHolders(Entry& entry, uint64_t time_us) {
  const format::SiteId end = sites_.end();
  if (entry.holders[0] != 0 && end > kSitesScannedFreely && time_us - entry.holders_time_us < kScanIntervalUs)
    return;
  entry.holders_time_us = time_us;

  format::TopSites holders{0, entry.error, errors_[entry.error].counters.count.Get(), {}, {}};
  for (format::SiteId site{1}; site < end; ++site) {
    const uint64_t count = sites_.LiveCount(site);
    if (count == 0 || Info(sites_.KindOf(site)).Is(kSampled) || Info(sites_.KindOf(site)).pool != nullptr)
      continue;
    const bool memory = !Info(sites_.KindOf(site)).Is(kAddressesOnly | kBorrowed);
    const Holder holder{site, count, memory ? sites_.LiveBytes(site) : 0};
    KeepLargest(holders.by_bytes, holder, &Holder::bytes);
    if ((sites_[site].flags & format::Site::kOwned) == 0)
      KeepLargest(holders.by_count, holder, &Holder::count);
  }
  if (entry.holders[1] != 0) holders_.Remove(entry.holders[1]);
  entry.holders[1] = std::exchange(entry.holders[0], holders_.Add(holders));
}

}  // namespace cudaledger::preload
