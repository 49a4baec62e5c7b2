// Interns sites, and counts their handles.
#include "preload/ledger/sites.h"

namespace cudaledger::preload {
namespace {

using PerThread = format::ThreadCounters::Counters;

// A site that has made this many handles is worth a ThreadCounters record for each thread that uses it.
constexpr uint64_t kBusy = 32;

}  // namespace

format::SiteId Sites::Intern(const SiteSpec& spec) {
  const LockGuard locked(lock_);
  if (!locked) return {};
  if (const format::SiteId* known = by_key_.Find(spec.key())) return *known;
  format::Site site{};
  site.stack = spec.stack;
  site.kind = strings_.Intern(Info(spec.kind).name_in_ledger());
  site.api = strings_.Intern(spec.api);
  site.detail = spec.detail;
  site.device = static_cast<int16_t>(spec.device);
  site.lookup = spec.lookup;
  site.flags = spec.flags;
  if (site.kind == 0 || site.api == 0) return {};
  Kind* kind = kinds_.Make(table_.end());
  if (kind == nullptr) {
    file_.NoteGap(format::TrackingGap::kOutOfMemory);
    return {};
  }
  *kind = spec.kind;
  const format::SiteId number = table_.Add(site);
  if (number == 0) return {};
  if (!by_key_.Set(spec.key(), number)) file_.NoteGap(format::TrackingGap::kOutOfMemory);
  end_.store(number + 1, std::memory_order_release);
  return number;
}

bool Sites::CountOnSite(OwnCounters& own, format::SiteId site, uint64_t bytes) {
  format::Site::Counters& counters = table_[site].counters;
  const bool busy = counters.created.Get() >= kBusy;
  if (format::ThreadCounters* record = busy ? thread_counters_.Open(own, site) : nullptr) {
    record->counters.CountCreated(bytes);
    return true;
  }
  counters.created.Add(1);
  if (bytes != 0) counters.live_bytes.Add(bytes);
  return false;
}

void Sites::CountReclaimed(format::SiteId site, uint64_t bytes, uint64_t created_us) {
  table_[site].counters.reclaimed.Add(1);
  table_[site].counters.reclaimed_bytes.Add(bytes);
  const LockGuard locked(lock_);
  if (!locked) return;
  uint32_t* number = reclaim_of_site_.Insert({site});
  if (number != nullptr && *number == 0) *number = reclaims_.Add({0, site, {}});
  if (number != nullptr && *number != 0) {
    format::Counter& newest = reclaims_[*number].counters.newest_created_us;
    newest.Set(std::max(newest.Get(), created_us));
  }
  after_newest_reclaimed_us_ = std::max<uint64_t>(after_newest_reclaimed_us_, created_us + 1);
}

uint64_t Sites::CreatedCount(format::SiteId site) const {
  return table_[site].counters.created.Get() + thread_counters_.Sum(site, &PerThread::created);
}

uint64_t Sites::LiveCount(format::SiteId site) const {
  const format::Site::Counters& counters = table_[site].counters;
  // Read in this order, `made` is never the smaller. It is too large by what comes and goes in between, which
  // is much if this thread is put to sleep there, so the least of two readings counts.
  uint64_t least = UINT64_MAX;
  for (int reading = 0; reading < 2 && least != 0; ++reading) {
    const uint64_t gone = counters.ended.Get() + thread_counters_.Sum(site, &PerThread::ended);
    least = std::min(least, CreatedCount(site) - gone);
  }
  return least;
}

uint64_t Sites::LiveBytes(format::SiteId site) const {
  const auto read = [&] {
    return table_[site].counters.live_bytes.Get() +
           format::UnwrapBytes(thread_counters_.Sum(site, &PerThread::live_bytes));
  };
  // One thread's counter record may be read before its releases, and another's after its allocations.
  const uint64_t first = read();
  return first == 0 ? 0 : std::min(first, read());
}

}  // namespace cudaledger::preload
