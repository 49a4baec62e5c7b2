// Follows the total of device memory, and lists the sites when it is higher than ever.
#include "preload/ledger/peak.h"

#include <algorithm>

#include "preload/base/top_n.h"

namespace cudaledger::preload {
namespace {

bool IsVmm(Kind kind) { return kind == Kind::kVmmHandle || kind == Kind::kVmmMapping; }

// A scan takes time for every site, so with more sites an allocation must beat the peak by more.
int64_t Margin(int64_t highest, uint32_t sites) {
  if (sites <= 512) return 0;
  return sites <= 65536 ? highest / 32 : highest / 4;
}

// Calls `visit(site, kind, bytes)` for each site that holds device memory.
template <class Visitor>
void ForEachHolder(const Sites& sites, Visitor visit) {
  for (format::SiteId site{1}, end = sites.end(); site < end; ++site) {
    const uint64_t bytes = sites.LiveBytes(site);
    if (bytes == 0 || sites[site].device < 0) continue;
    if (const Kind kind = sites.KindOf(site); Info(kind).Is(kOnDevice)) visit(site, kind, bytes);
  }
}

}  // namespace

int64_t PeakTracker::Change(const format::Handle& handle, int sign) {
  const Kind kind = sites_.KindOf(handle.site);
  const int device = sites_[handle.site].device;
  if (!Info(kind).Is(kOnDevice) || device < 0) return 0;
  if (!IsVmm(kind)) return sign * static_cast<int64_t>(handle.bytes);
  if (device >= kMaxDevices) return 0;
  const LockGuard locked(lock_);
  if (!locked) return 0;
  Piece* piece = sign > 0 ? pieces_.Insert({handle.shared_id()}) : pieces_.Find({handle.shared_id()});
  if (piece == nullptr) return 0;
  if (sign > 0 ? piece->references++ != 0 : --piece->references != 0) return 0;
  if (sign > 0) *piece = {handle.bytes, 1, device};
  const int64_t change = sign * static_cast<int64_t>(piece->bytes);
  vmm_bytes_[piece->device] += static_cast<uint64_t>(change);
  if (sign < 0) pieces_.Erase({handle.shared_id()});
  return change;
}

void PeakTracker::Add(const format::Handle& handle) {
  const int64_t change = Change(handle, 1);
  if (change == 0) return;
  const int64_t highest = highest_;
  if ((added_ += change) - removed_ + small_ > highest + Margin(highest, sites_.end()))
    Rescan(handle.time_us());
}

void PeakTracker::Remove(const format::Handle& handle) { removed_ -= Change(handle, -1); }

void PeakTracker::Rescan(uint64_t now_us) {
  const int64_t removed_before = removed_;
  uint64_t total = 0;
  uint64_t in_handles = 0;
  uint64_t in_mappings = 0;
  ForEachHolder(sites_, [&](format::SiteId, Kind kind, uint64_t bytes) {
    (!IsVmm(kind) ? total : kind == Kind::kVmmHandle ? in_handles : in_mappings) += bytes;
  });
  uint64_t vmm = 0;
  for (int device = 0; device < kMaxDevices; ++device) vmm += VmmBytes(device);
  total += vmm;
  // A buffer that was freed during the scan may have been counted along with its successor.
  const int64_t removed = removed_;
  total -= std::min(total, static_cast<uint64_t>(removed - removed_before));
  small_ = std::max<int64_t>(static_cast<int64_t>(total) - (added_ - removed), 0);
  // Some programs keep a handle for as long as its mapping, and some release it at once.
  const auto error = [vmm](uint64_t bytes) { return std::max(bytes, vmm) - std::min(bytes, vmm); };
  if (static_cast<int64_t>(total) > highest_)
    Record(now_us, total, error(in_handles) <= error(in_mappings) ? Kind::kVmmHandle : Kind::kVmmMapping);
}

void PeakTracker::Record(uint64_t now_us, uint64_t total, Kind vmm_kind) {
  using Entry = format::TopSites::Entry;
  format::Peak peak{0, 0, now_us, total, {}};
  ForEachHolder(sites_, [&](format::SiteId site, Kind kind, uint64_t bytes) {
    if (IsVmm(kind) && kind != vmm_kind) return;
    KeepLargest(peak.holders, Entry{site, sites_.LiveCount(site), bytes}, &Entry::bytes);
  });
  const LockGuard locked(lock_);
  if (!locked) return;
  if (static_cast<int64_t>(total) <= highest_) return;
  highest_ = static_cast<int64_t>(total);
  if (slot_ == 0) slot_ = store_.Take<format::Peak>(2);
  if (slot_ != 0)
    PublishDoubleBuffered(store_.At<format::Peak>(slot_), store_.At<format::Peak>(slot_ + 1), peak);
}

}  // namespace cudaledger::preload
