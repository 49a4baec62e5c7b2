// The most device memory that was tracked at once, and who held it.
#pragma once

#include "preload/ledger/sites.h"
#include "preload/storage/history_store.h"

namespace cudaledger::preload {

// Devices with higher numbers are tracked, but not measured.
inline constexpr int kMaxDevices = 64;

// Large handles keep a running total, so that a peak between two samples is not missed.
class PeakTracker {
 public:
  PeakTracker(Sites& sites, HistoryStore& store) : sites_(sites), store_(store) {}

  // Whether a handle must be passed to Add and Remove, after its site has been updated.
  static bool Follows(const format::Handle& handle) {
    return handle.bytes >= kLargeBytes || (handle.bytes != 0 && handle.shared_id() != 0);
  }
  void Add(const format::Handle& handle);
  void Remove(const format::Handle& handle);

  // Sums every site, and records a new peak if there is one.
  void Rescan(uint64_t now_us);

  // The memory behind a device's VMM handles and mappings, each piece counted once.
  uint64_t VmmBytes(int device) const { return vmm_bytes_[device].load(std::memory_order_relaxed); }

 private:
  static constexpr uint64_t kLargeBytes = 1 << 20;

  struct Piece {
    uint64_t bytes;
    uint32_t references;
    int device;
  };

  // By how much the handle changes the physical memory. `sign` is 1 or -1.
  int64_t Change(const format::Handle& handle, int sign);
  void Record(uint64_t now_us, uint64_t total, Kind vmm_kind);

  Sites& sites_;
  HistoryStore& store_;
  Lock lock_;
  FlatMap<Key, Piece> pieces_;  // By Handle::object.
  uint32_t slot_ = 0;
  std::atomic<uint64_t> vmm_bytes_[kMaxDevices];
  std::atomic<int64_t> highest_{0};
  std::atomic<int64_t> small_{0};  // What the last scan found beyond the large handles.
  alignas(64) std::atomic<int64_t> added_{0};
  std::atomic<int64_t> removed_{0};
};

}  // namespace cudaledger::preload
