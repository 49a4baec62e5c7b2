// A simulated NVML, which reports the simulated driver's own memory accounts. control.h lists its modes.
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "tests/sim/control.h"
#include "tests/sim/private_table.h"

namespace {

enum Status { kSuccess = 0, kNotSupported = 3, kNotFound = 6, kInsufficientSize = 7, kDriverNotLoaded = 9 };

constexpr unsigned kOtherProcessId = 1;
constexpr unsigned kHostsIdOffset = 5'000'000;
constexpr unsigned kNoInstance = UINT32_MAX;
constexpr int kDevices[cudasim::kDeviceCount] = {0, 1};

std::string_view mode;
std::atomic<bool> unloaded{false};

[[gnu::destructor]] void Unload() {
  unloaded = true;
  // Long enough for a sampler that has not stopped to come by.
  if (mode == "slow-unload") usleep(200'000);
}

void Enter() {
  if (!unloaded) return;
  std::fputs("The simulated NVML was called after its destructor.\n", stderr);
  std::abort();
}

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

int nvmlInit_v2() {
  if (const char* text = std::getenv("CUDASIM_NVML")) mode = text;
  return mode == "none" ? kDriverNotLoaded : kSuccess;
}
int nvmlShutdown() { return kSuccess; }

int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  std::snprintf(version, size, "0.0 (simulated)");
  return kSuccess;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* id, const int** device) {
  const char* after_domain = std::strchr(id, ':');
  const long bus = after_domain != nullptr ? std::strtol(after_domain + 1, nullptr, 16) : 0;
  if (bus < 1 || bus > cudasim::kDeviceCount) return kNotFound;
  *device = &kDevices[bus - 1];
  return kSuccess;
}

int nvmlDeviceGetMemoryInfo(const int* device, NvmlMemory* memory) {
  Enter();
  if (mode == "no-figures") return kNotSupported;
  // The hooks' own calls, on the program's first thread, still return.
  while (mode == "hangs" && syscall(SYS_gettid) != getpid()) pause();
  const auto [total, own, others] = CudaSimMemory(*device);
  const uint64_t used = own + others < total ? own + others : total;
  *memory = {total, total - used, used};
  return kSuccess;
}

int nvmlDeviceGetComputeRunningProcesses_v2(const int* device, unsigned* count, NvmlProcess* processes) {
  Enter();
  if (mode == "no-figures") return kNotSupported;
  auto [total, own, others] = CudaSimMemory(*device);
  if (mode == "no-processes") own = others = 0;
  const unsigned room = *count;
  *count = (own != 0) + (others != 0);
  if (room < *count) return kInsufficientSize;
  const auto pid = static_cast<unsigned>(getpid());
  const unsigned own_id = mode == "host-pids" || mode == "stranger" ? pid + kHostsIdOffset : pid;
  if (others != 0)
    *processes++ = {mode == "stranger" ? pid : kOtherProcessId, others, kNoInstance, kNoInstance};
  if (own != 0) *processes = {own_id, mode == "no-sizes" ? UINT64_MAX : own, kNoInstance, kNoInstance};
  return kSuccess;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const int* device, unsigned* count, NvmlProcess* processes) {
  return nvmlDeviceGetComputeRunningProcesses_v2(device, count, processes);
}
}
