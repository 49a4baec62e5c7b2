// A simulated NVML, which reports the simulated driver's own memory accounts.
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "tests/sim/control.h"
#include "tests/sim/private_table.h"

namespace {

enum Status { kSuccess = 0, kNotFound = 6, kInsufficientSize = 7 };

constexpr unsigned kOtherProcessId = 1;
constexpr unsigned kNoInstance = UINT32_MAX;
constexpr int kDevices[cudasim::kDeviceCount] = {0, 1};

}  // namespace

extern "C" {

struct NvmlMemory {
  uint64_t total;
  uint64_t free;
  uint64_t used;
};

struct NvmlProcess {
  unsigned pid;
  uint64_t used;
  unsigned gpu_instance;
  unsigned compute_instance;
};

int nvmlInit_v2() { return kSuccess; }
int nvmlShutdown() { return kSuccess; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* id, const int** device) {
  const char* after_domain = std::strchr(id, ':');
  const long bus = after_domain != nullptr ? std::strtol(after_domain + 1, nullptr, 16) : 0;
  if (bus < 1 || bus > cudasim::kDeviceCount) return kNotFound;
  *device = &kDevices[bus - 1];
  return kSuccess;
}

int nvmlDeviceGetMemoryInfo(const int* device, NvmlMemory* memory) {
  const auto [total, own, others] = CudaSimMemory(*device);
  *memory = {total, total - own - others, own + others};
  return kSuccess;
}

int nvmlDeviceGetComputeRunningProcesses_v2(const int* device, unsigned* count, NvmlProcess* processes) {
  const auto [total, own, others] = CudaSimMemory(*device);
  const unsigned room = *count;
  *count = (own != 0) + (others != 0);
  if (room < *count) return kInsufficientSize;
  if (others != 0) *processes++ = {kOtherProcessId, others, kNoInstance, kNoInstance};
  if (own != 0) *processes = {static_cast<unsigned>(getpid()), own, kNoInstance, kNoInstance};
  return kSuccess;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const int* device, unsigned* count, NvmlProcess* processes) {
  return nvmlDeviceGetComputeRunningProcesses_v2(device, count, processes);
}
}
