// Passes each value to the accumulator under its subject.
#include "preload/monitor/sampler.h"

#include "preload/core/wiring.h"
#include "preload/elf/dynamic_section.h"

namespace cudaledger::preload {

using format::Quantity;

Sampler::Sampler(Ledger& ledger, Devices& devices, GpuPoller& poller, HostGauges& host)
    : ledger_(ledger), devices_(devices), poller_(poller), host_(host), accumulator_(ledger.history) {
  if (!is_attached) return;
  // The contexts that were adopted when the ledger opened have no site, and their calls may all be missed.
  for (int ordinal = 0; ordinal < kMaxDevices; ++ordinal)
    uses_[ordinal].any = ledger.contexts.AnyOn(ordinal).has_value();
}

void Sampler::NoteNewSites() {
  for (const format::SiteId end = ledger_.sites.end(); next_site_ < end; ++next_site_) {
    const Kind kind = ledger_.sites.KindOf(next_site_);
    const int ordinal = ledger_.sites[next_site_].device;
    has_graphs_ |= kind == Kind::kGraphExec;
    if (devices_.Find(ordinal) == nullptr) continue;
    Use& use = uses_[ordinal];
    use.any = true;
    use.stream_ordered |= kind == Kind::kAsyncMemory;
    use.vmm |= kind == Kind::kVmmHandle;
  }
}

void Sampler::PreparePoll() {
  NoteNewSites();
  poller_.has_graphs = has_graphs_;
  for (int ordinal = 0; ordinal < kMaxDevices; ++ordinal) {
    poller_.readings[ordinal].in_use = uses_[ordinal].any;
    poller_.readings[ordinal].has_default_pool = uses_[ordinal].stream_ordered;
  }
}

void Sampler::Take(uint64_t now_us, const HostReadings& host, DeviceUpdate update) {
  NoteNewSites();
  accumulator_.Begin(now_us);
  const Sites& sites = ledger_.sites;
  for (format::SiteId site{1}; site < next_site_; ++site) {
    const uint64_t count = sites.LiveCount(site);
    const uint64_t bytes = sites.LiveBytes(site);
    const bool sampled = Info(sites.KindOf(site)).Is(kSampled);
    accumulator_.Site(site, sites[site], count, bytes, sampled);
    if (!sampled) rises_.Site(site, count, bytes, now_us);
  }
  rises_.End();
  const uint64_t mapped = ledger_.contexts.mapped_bytes();
  accumulator_.Gauge({Quantity::kResident},
                     host.resident ? std::optional(*host.resident + mapped) : std::nullopt);
  accumulator_.Gauge({Quantity::kAllocatorKept}, ReadAllocatorCache(now_us));
  accumulator_.Gauge({Quantity::kDescriptors}, host.descriptors);
  accumulator_.Gauge({Quantity::kAvailable}, host.available);
  accumulator_.Gauge({Quantity::kCgroupUsed}, host.cgroup_used);
  accumulator_.Note({Quantity::kCgroupLimit}, host.cgroup_limit);
  accumulator_.Note({Quantity::kDescriptorLimit}, host.descriptor_limit);
  for (int16_t ordinal = 0; ordinal < kMaxDevices; ++ordinal) TakeDevice(ordinal, now_us, update);
  ledger_.pools.ForEachWithTotals([&](format::StringId kind, int16_t device, uint64_t other_used,
                                      uint64_t largest_free, uint64_t reserved) {
    if (is_attached) accumulator_.Gauge({Quantity::kPoolReserved, device, kind}, reserved);
    accumulator_.Gauge({Quantity::kPoolOtherUse, device, kind}, other_used);
    if (largest_free != 0) accumulator_.Gauge({Quantity::kPoolLargestFree, device, kind}, largest_free);
  });
  accumulator_.End(update != kNone);
  ledger_.peak.Rescan(now_us);
}

void Sampler::TakeDevice(int16_t ordinal, uint64_t now_us, DeviceUpdate update) {
  const Device& device = *devices_.Find(ordinal);
  if (!device.described) return;
  accumulator_.Note({Quantity::kDeviceIntegrated, ordinal}, device.integrated ? 1 : 0);
  if (device.numa_node) accumulator_.Note({Quantity::kDeviceNumaNode, ordinal}, 1);
  if (update == kNone) return;
  if (uses_[ordinal].vmm) accumulator_.Gauge({Quantity::kDeviceVmm, ordinal}, ledger_.peak.VmmBytes(ordinal));
  if (update == kLost) {
    for (const Quantity quantity : {Quantity::kDeviceProcess, Quantity::kDeviceUsed, Quantity::kDevicePools})
      accumulator_.Gauge({quantity, ordinal}, std::nullopt);
    return;
  }
  const DeviceReadings& found = poller_.readings[ordinal];
  if (!found.in_use) return;
  accumulator_.Gauge({Quantity::kDeviceProcess, ordinal}, found.process);
  if (found.used || !found.driver_was_busy) accumulator_.Gauge({Quantity::kDeviceUsed, ordinal}, found.used);
  if (!found.driver_was_busy) accumulator_.Gauge({Quantity::kDevicePools, ordinal}, found.pools);
  if (found.kernel_stacks) accumulator_.Gauge({Quantity::kDeviceKernelStacks, ordinal}, found.kernel_stacks);
  if (found.capacity) accumulator_.Note({Quantity::kDeviceCapacity, ordinal}, found.capacity);
  if (found.has_others) TakeOtherProcesses(ordinal, now_us);
}

void Sampler::TakeOtherProcesses(int16_t ordinal, uint64_t now_us) {
  using format::OtherProcesses;
  const DeviceReadings& found = poller_.readings[ordinal];
  uint32_t& slot = uses_[ordinal].other_processes;
  if (slot == 0 && found.other_count != 0) slot = ledger_.history.Take<OtherProcesses>(2);
  if (slot == 0) return;
  auto& first = ledger_.history.At<OtherProcesses>(slot);
  auto& second = ledger_.history.At<OtherProcesses>(slot + 1);
  const OtherProcesses& before = first.version > second.version ? first : second;
  OtherProcesses next{0, 0, ordinal, {}};
  for (size_t index = 0; index < found.other_count; ++index) {
    const NvmlProcess& other = found.others[index];
    OtherProcesses::Entry& entry = next.entries[index];
    const auto* known = std::ranges::find(before.entries, other.pid, &OtherProcesses::Entry::pid);
    if (known != std::end(before.entries) && known->bytes != 0) {
      entry = *known;
    } else {
      entry = {other.pid, now_us, other.used, 0, {}};
      // Where our own ID is not NVML's, neither are the others.
      if (found.process) std::memcpy(entry.name, host_.NameOf(other.pid).c_str(), sizeof entry.name);
    }
    entry.bytes = other.used;
  }
  if (std::memcmp(next.entries, before.entries, sizeof next.entries) != 0)
    PublishDoubleBuffered(first, second, next);
}

}  // namespace cudaledger::preload
