// Keeps a running total for each pool, and lists its sites when that is higher than ever.
#include "preload/ledger/pools.h"

#include <cinttypes>

#include "preload/base/text.h"
#include "preload/base/top_n.h"

namespace cudaledger::preload {
namespace {

using Entry = format::PoolSnapshot::Entry;

// Listing the sites takes time for each of them, so a new peak must beat the last by a margin.
constexpr uint64_t kPeakShare = 64;
constexpr uint64_t kMinPeakStep = 64 << 10;
// For the same reason, failures in a loop are listed only now and then.
constexpr uint64_t kFailureIntervalUs = 100'000;
constexpr size_t kMaxFailedSites = 64;

}  // namespace

void Pools::AfterAdding(const format::Handle& block) {
  if (!warm_) FollowWarmUp(block);
  Pool& pool = PoolOf(block.site);
  const uint64_t used = pool.used;
  if (used <= pool.next_peak) return;
  const LockGuard locked(lock_);
  if (!locked || used <= pool.next_peak) return;
  pool.next_peak = used + std::max(used / kPeakShare, kMinPeakStep);
  BeginSnapshot(block.site, block.time_us());
  PublishSnapshot(pool.peak_slot);
}

// A program is warm once it has gone on working for a while without a new stack: it has released more blocks
// since the last one than before it, and more than twice as many as it holds.
void Pools::FollowWarmUp(const format::Handle& block) {
  const uint64_t ended = ended_;
  const uint64_t live = ++created_ - ended;
  if (sites_.CreatedCount(block.site) == 1) {
    ended_at_new_site_ = ended;
    new_site_us_ = block.time_us();
  }
  const uint64_t before = ended_at_new_site_;
  if (ended > before + std::max(before, 2 * live) && !warm_.exchange(true))
    strings_.AddMetadata(format::kMetadataPoolsWarm,
                         Text<24>().Format("%" PRIu64, new_site_us_.load()).view());
}

void Pools::RecordFailure(format::SiteId site, uint64_t now_us, uint64_t requested,
                          const PoolTotals& totals) {
  const LockGuard locked(lock_);
  if (!locked) return;
  Failure* failure = failures_.size() < kMaxFailedSites ? failures_.Insert({site}) : failures_.Find({site});
  if (failure == nullptr || (failure->slot != 0 && now_us - failure->time_us < kFailureIntervalUs)) return;
  failure->time_us = now_us;
  BeginSnapshot(site, now_us);
  draft_.failed_site = site;
  draft_.requested_bytes = requested;
  draft_.used_bytes = std::max(draft_.used_bytes, totals.used);
  draft_.reserved_bytes = totals.reserved;
  draft_.largest_free_bytes = totals.largest_free;
  DescribeFreeSpace(sites_, handles_, sites_.KindOf(site), draft_);
  PublishSnapshot(failure->slot);
}

void Pools::SetTotals(Kind kind, int device, const PoolTotals& totals) {
  Pool& pool = PoolOf(kind, device);
  pool.other_used = totals.used - std::min<uint64_t>(totals.used, pool.used);
  pool.largest_free = totals.largest_free;
  pool.reserved = totals.reserved;
  if (pool.kind == 0) pool.kind = strings_.Intern(Info(kind).name_in_ledger());
  has_totals_ = true;
}

void Pools::BeginSnapshot(format::SiteId site, uint64_t now_us) {
  draft_ = {};
  draft_.kind = sites_[site].kind;
  draft_.device = sites_[site].device;
  draft_.time_us = now_us;
  draft_.used_bytes = PoolOf(site).used;
  for (format::SiteId each{1}, end = sites_.end(); each < end; ++each) {
    if (sites_[each].kind != draft_.kind || sites_[each].device != draft_.device) continue;
    if (const uint64_t bytes = sites_.LiveBytes(each))
      KeepLargest(draft_.holders, Entry{each, static_cast<uint32_t>(sites_.LiveCount(each)), bytes},
                  &Entry::bytes);
  }
}

void Pools::PublishSnapshot(uint32_t& slot) {
  static_assert(Table<format::PoolSnapshot>::kPerBlock > 2, "the first block must have room for a pair");
  if (slot == 0) slot = snapshots_.TakeRun(2);
  if (slot != 0) PublishDoubleBuffered(snapshots_[slot], snapshots_[slot + 1], draft_);
}

}  // namespace cudaledger::preload
