// NVML, which is loaded if it is installed, under whichever names its version has.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "preload/guest/text.h"

namespace cudaledger {

// NVML's own declarations come with neither the driver nor the runtime's headers.
struct NvmlMemory {
  uint64_t total, free, used;
};
struct NvmlProcess {
  uint32_t pid;
  uint64_t used;
  uint32_t gpu_instance, compute_instance;

  bool HasFigure() const { return used != UINT64_MAX; }
};
struct NvmlProcesses {
  std::span<const NvmlProcess> view() const { return {list, count}; }
  // The figure under the ID, if it is listed exactly once. It may be that of a stranger in another namespace.
  std::optional<uint64_t> UseOf(uint32_t pid) const;

  unsigned count = 0;
  NvmlProcess list[1024];
};

class NvmlDevice {
 public:
  enum Use : bool { kCompute, kGraphics };

  NvmlDevice() = default;
  // For the driver's device of that number. NVML must have been loaded.
  explicit NvmlDevice(int ordinal);

  explicit operator bool() const { return handle_ != nullptr; }
  std::optional<NvmlMemory> Memory() const;
  // Leaves the list empty if it fails.
  bool List(Use use, NvmlProcesses& processes) const;

 private:
  void* handle_ = nullptr;
};

// Once in each process. Only the program's threads may call this, since it opens descriptors.
void LoadNvml();

// Empty without NVML.
Text<96> NvmlDriverVersion();

}  // namespace cudaledger
