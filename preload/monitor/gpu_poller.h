// Asks NVML and the driver how much of each device is in use.
#pragma once

#include "preload/monitor/devices.h"

namespace cudaledger::preload {

struct DeviceReadings {
  // What the sampler asks for.
  bool in_use;
  bool has_default_pool;

  std::optional<uint64_t> process;
  std::optional<uint64_t> used;
  std::optional<uint64_t> capacity;
  std::optional<uint64_t> pools;
  // Known once it has first been above zero. It is asked for only when `process` has changed.
  std::optional<uint64_t> kernel_stacks;
  std::optional<uint64_t> process_when_asked;
  // A context or pool was being destroyed, so the driver was not asked.
  bool driver_was_busy;
  bool has_others;  // The next two are up to date.
  size_t other_count;
  NvmlProcess others[format::OtherProcesses::kEntries];  // The largest first.
};

// The sampler fills in what it asks for, and leaves this alone while Run is under way.
class GpuPoller {
 public:
  GpuPoller(Ledger& ledger, Devices& devices);

  void Run();

  DeviceReadings readings[kMaxDevices];
  bool has_graphs = false;

 private:
  void AskNvml(const Device& device, bool with_others, DeviceReadings& found);
  void AskDriver(int ordinal, const Device& device, DeviceReadings& found);
  std::optional<uint64_t> PoolsOn(int ordinal, bool has_default_pool);

  Ledger& ledger_;
  Devices& devices_;
  bool in_first_namespace_;
  uint64_t others_due_us_ = 0;
  NvmlProcesses processes_;
};

}  // namespace cudaledger::preload
