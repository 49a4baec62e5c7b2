// NVML, which is loaded if it is installed, under whichever names its version has.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "preload/base/text.h"

namespace cudaledger::preload {

// NVML's own declarations come with neither the driver nor the runtime's headers.
struct NvmlMemory {
  uint64_t total, free, used;
};
struct NvmlProcess {
  uint32_t pid;
  uint64_t used;
  uint32_t gpu_instance, compute_instance;

  bool HasUsage() const { return used != UINT64_MAX; }
};
struct NvmlProcesses {
  std::span<const NvmlProcess> view() const { return {list, count}; }
  // The value under the ID, if it is listed exactly once. It may be that of a process in another namespace.
  std::optional<uint64_t> UseOf(uint32_t pid) const;

  unsigned count = 0;
  NvmlProcess list[1024];
};

class NvmlDevice {
 public:
  enum Use : uint8_t { kCompute, kGraphics, kMpsClients, kUses };

  NvmlDevice() = default;
  // For the driver's device of that number, which may be a MIG instance. NVML must have been loaded.
  explicit NvmlDevice(int ordinal);

  explicit operator bool() const { return handle_ != nullptr; }
  bool is_mig_instance() const { return is_mig_instance_; }
  // Whether the GPU's memory is a NUMA node, which the operating system manages.
  bool IsNumaNode() const;
  std::optional<NvmlMemory> Memory() const;
  // Leaves the list empty if it fails. If this process may be an MPS client, kCompute includes those.
  bool List(Use use, NvmlProcesses& processes) const;

 private:
  // Appends the processes that are not in the list yet.
  bool Append(Use use, NvmlProcesses& processes) const;

  void* gpu_ = nullptr;
  void* handle_ = nullptr;  // The GPU, or the MIG instance on it.
  bool is_mig_instance_ = false;
  bool may_use_mps_ = false;
};

// As NVML writes it after "GPU-" or "MIG-". Empty if the driver does not give it.
Text<40> UuidOf(int ordinal);

// Once in each process. Only the program's threads may call this, since it opens descriptors.
void LoadNvml();

// Empty without NVML.
Text<96> NvmlDriverVersion();

}  // namespace cudaledger::preload
