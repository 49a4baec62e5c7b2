// The totals of the frameworks' pools, and who held them at their peaks and when they ran out.
#pragma once

#include "format/pools.h"
#include "preload/ledger/handles.h"

namespace cudaledger::preload {

// What a framework says about its own pool. 0 stands for unknown.
struct PoolTotals {
  uint64_t used = 0;
  uint64_t reserved = 0;
  uint64_t largest_free = 0;
};

// Must be made in zeroed memory. Every device's number must be from 0 to kMaxDevices - 1.
class Pools {
 public:
  Pools(LedgerFile& file, Strings& strings, Sites& sites, Handles& handles)
      : strings_(strings), sites_(sites), handles_(handles), snapshots_(file, LedgerFile::kOptional) {}

  // These two come before the handle is written, since an atomic operation waits for all earlier stores.
  // The first returns whether AfterAdding must follow.
  bool CountCreated(Kind kind, int device, uint64_t bytes) {
    Pool& pool = PoolOf(kind, device);
    return pool.used.fetch_add(bytes, std::memory_order_relaxed) + bytes > pool.next_peak || !warm_;
  }
  void CountEnded(Kind kind, int device, uint64_t bytes) {
    PoolOf(kind, device).used.fetch_sub(bytes, std::memory_order_relaxed);
    if (!warm_) ++ended_;
  }
  void AfterAdding(const format::Handle& block);

  void RecordFailure(format::SiteId site, uint64_t now_us, uint64_t requested, const PoolTotals& totals);

  void SetTotals(Kind kind, int device, const PoolTotals& totals);
  // Calls `visit(kind's name, device, other bytes in use, largest gap)` for each pool that SetTotals was
  // called for.
  void ForEachWithTotals(auto visit) {
    for (size_t pool = 0; has_totals_ && pool < std::size(pools_); ++pool) {
      for (int16_t device = 0; device < kMaxDevices; ++device) {
        const Pool& each = pools_[pool][device];
        if (const format::StringId kind = each.kind)
          visit(kind, device, each.other_used.load(), each.largest_free.load(), each.reserved.load());
      }
    }
  }

 private:
  struct alignas(64) Pool {
    std::atomic<uint64_t> used;
    std::atomic<uint64_t> next_peak;  // The peak is recorded again once this is passed.
    uint32_t peak_slot;
    std::atomic<format::StringId> kind;
    std::atomic<uint64_t> other_used;  // What the framework says is in use, beyond the blocks.
    std::atomic<uint64_t> largest_free;
    std::atomic<uint64_t> reserved;
  };
  struct Failure {
    uint32_t slot;
    uint64_t time_us;
  };

  Pool& PoolOf(Kind kind, int device) { return pools_[static_cast<size_t>(kind) - kFirstPoolKind][device]; }
  Pool& PoolOf(format::SiteId site) { return PoolOf(sites_.KindOf(site), sites_[site].device); }
  void FollowWarmUp(const format::Handle& block);
  // These two use `draft_`, and so need the lock. `site` is any site of the pool.
  void BeginSnapshot(format::SiteId site, uint64_t now_us);
  void PublishSnapshot(uint32_t& slot);

  Strings& strings_;
  Sites& sites_;
  Handles& handles_;
  Table<format::PoolSnapshot> snapshots_;
  Lock lock_;
  format::PoolSnapshot draft_;
  FlatMap<Key, Failure> failures_;
  Pool pools_[kKindCount - kFirstPoolKind][kMaxDevices];
  std::atomic<bool> has_totals_;

  // These are counted only until the program is warm.
  std::atomic<bool> warm_;
  std::atomic<uint64_t> created_;
  std::atomic<uint64_t> ended_;
  std::atomic<uint64_t> ended_at_new_site_;
  std::atomic<uint64_t> new_site_us_;
};

// Fills in the snapshot's largest gap and its pins, from the live blocks and the buffers that they lie in.
// Slow.
void DescribeFreeSpace(Sites& sites, Handles& handles, Kind kind, format::PoolSnapshot& snapshot);

}  // namespace cudaledger::preload
