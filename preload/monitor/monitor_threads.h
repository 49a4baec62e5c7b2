// The two threads that keep the history.
#pragma once

#include "preload/monitor/sampler.h"

namespace cudaledger::preload {

// One thread samples. The other makes the calls into NVML and the driver for it, because those need the
// program's descriptors and can be slow. Must be made in zeroed memory.
class MonitorThreads {
 public:
  MonitorThreads(Ledger& ledger, Devices& devices)
      : ledger_(ledger), poller_(ledger, devices), sampler_(ledger, devices, poller_, host_) {}

  // Returns after the first sample, or gives an errno value. The caller holds a ScopedBlockSignals, and
  // `program_mask` is its signal mask from before.
  int Start(const sigset_t& program_mask);

  // After this, neither NVML nor the driver is called, and nothing is written.
  void Stop();

  bool MayBeGrowing() const { return sampler_.MayBeGrowing(); }
  uint64_t host_headroom() const { return host_headroom_; }

  void AfterForkInChild() { host_.files.CloseIfInProgramsTable(); }

 private:
  // A number that one thread sets and another waits for.
  class Signal {
   public:
    uint32_t Get() const { return value_.load(); }
    void Set(uint32_t value);
    // Until it is not `value`, or for about `max_us` if that is not 0.
    void WaitWhile(uint32_t value, uint64_t max_us);

   private:
    std::atomic<uint32_t> value_{0};
  };

  void SampleUntilAlone();
  // Sleeps, and meanwhile passes on requests for a search.
  void ListenFor(uint64_t pause_us);
  void SampleOnce();
  Sampler::DeviceUpdate PollGpu(uint64_t bucket_us);
  void PollUntilAlone();
  uint64_t Now() const { return MonotonicUs() - ledger_.start_us; }

  Ledger& ledger_;
  HostGauges host_;
  GpuPoller poller_;
  Sampler sampler_;
  pthread_t sampling_thread_{};
  sigset_t program_mask_{};

  Gate exit_gate_;
  std::atomic<bool> stopped_{false};
  std::atomic<bool> alone_{false};
  Signal started_;
  std::atomic<bool> abandoned_{false};
  // The poller is idle while these are equal.
  Signal asked_;
  Signal answered_;
  std::atomic<uint64_t> host_headroom_{UINT64_MAX};
  uint32_t taken_request_ = 0;
  bool awaited_ = false;
  uint64_t asked_us_ = 0;
  uint64_t answered_us_ = 0;
  uint64_t poll_cost_us_ = 0;
};

}  // namespace cudaledger::preload
