// Takes one sample: of the sites, of the host, and of whatever the poller has found.
#pragma once

#include "preload/monitor/accumulator.h"
#include "preload/monitor/gpu_poller.h"
#include "preload/monitor/host_gauges.h"
#include "preload/monitor/rise_detector.h"

namespace cudaledger::preload {

// Must be made in zeroed memory.
class Sampler {
 public:
  // What there is to say about the devices.
  enum DeviceUpdate : uint8_t { kNone, kFresh, kLost };

  Sampler(Ledger& ledger, Devices& devices, GpuPoller& poller, HostGauges& host);

  // Tells the poller, which must be idle, what the program uses.
  void PreparePoll();
  void Take(uint64_t now_us, const HostReadings& host, DeviceUpdate update);
  bool MayBeGrowing() const { return rises_.may_be_growing(); }

 private:
  struct Use {
    bool any;
    bool stream_ordered;
    bool vmm;
    uint32_t other_processes;  // The first of the device's two records, or 0.
  };

  void NoteNewSites();
  void TakeDevice(int16_t ordinal, uint64_t now_us, DeviceUpdate update);
  void TakeOtherProcesses(int16_t ordinal, uint64_t now_us);

  Ledger& ledger_;
  Devices& devices_;
  GpuPoller& poller_;
  HostGauges& host_;
  Accumulator<HistoryStore> accumulator_;
  RiseDetector rises_;
  format::SiteId next_site_{1};
  bool has_graphs_ = false;
  Use uses_[kMaxDevices];
};

}  // namespace cudaledger::preload
