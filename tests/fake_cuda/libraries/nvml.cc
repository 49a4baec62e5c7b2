// A simulated NVML, which reports the simulated driver's own memory accounts. control.h lists the modes
// that CUDASIM_NVML selects. These are further ones, written from nvml.h and not from hardware:
//   mig             each device is a MIG instance, and the handle of its GPU is refused, as for a normal user
//   mig-privileged  the same, but that handle answers for the whole GPU, with a process of another instance
//   mig-unnamed     the same, and no instance is found by its UUID
//   mps             the processes are MPS clients, and only the MPS server is listed as a compute process
//   mps-twice       the same, but the clients are in both lists
//   numa            the devices' memory is a NUMA node, as on GH200
//   old             the functions for MIG, MPS and NUMA do not exist
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "tests/fake_cuda/control.h"
#include "tests/fake_cuda/private_table.h"

constexpr unsigned kNoInstance = UINT32_MAX;

struct Device {
  int ordinal;
  bool is_instance;
};

struct NvmlMemory {
  uint64_t total;
  uint64_t free;
  uint64_t used;
};

struct NvmlProcess {
  unsigned pid;
  uint64_t used;
  unsigned gpu_instance = kNoInstance;
  unsigned compute_instance = kNoInstance;
};

namespace {

enum Status {
  kSuccess = 0,
  kNotSupported = 3,
  kNoPermission = 4,
  kNotFound = 6,
  kInsufficientSize = 7,
  kDriverNotLoaded = 9
};

constexpr unsigned kOtherProcessId = 1;
constexpr unsigned kHostsIdOffset = 5'000'000;
constexpr unsigned kMpsServerId = 2;
constexpr unsigned kOtherInstancesProcessId = 3;
constexpr uint64_t kMpsServerBytes = 30 << 20;
constexpr uint64_t kOtherInstanceBytes = 1 << 30;

constexpr Device kGpus[cudasim::kDeviceCount] = {{0, false}, {1, false}};
constexpr Device kInstances[cudasim::kDeviceCount] = {{0, true}, {1, true}};

std::string_view mode;
std::atomic<bool> unloaded{false};

[[gnu::destructor]] void Unload() {
  unloaded = true;
  // Long enough for a GPU poller that has not stopped to make another call.
  if (mode == "slow-unload") usleep(200'000);
}

void Enter() {
  if (!unloaded) return;
  std::fputs("The simulated NVML was called after its destructor.\n", stderr);
  std::abort();
}

bool IsPartitionedGpu(const Device* device) { return mode.starts_with("mig") && !device->is_instance; }

int MemoryQueryError(const Device* device) {
  if (mode == "no-figures") return kNotSupported;
  return mode == "mig" && IsPartitionedGpu(device) ? kNoPermission : kSuccess;
}

// This process and the other one, each with a size of 0 if it is not to be listed.
std::pair<NvmlProcess, NvmlProcess> ProcessesOn(const Device* device) {
  auto [total, own, others] = CudaSimMemory(device->ordinal);
  if (mode == "no-processes") own = others = 0;
  const auto pid = static_cast<unsigned>(getpid());
  const unsigned own_id = mode == "host-pids" || mode == "stranger" ? pid + kHostsIdOffset : pid;
  return {{own_id, mode == "no-sizes" && own != 0 ? UINT64_MAX : own},
          {mode == "stranger" ? pid : kOtherProcessId, others}};
}

int List(std::initializer_list<NvmlProcess> found, unsigned* count, NvmlProcess* processes) {
  const unsigned room = std::exchange(*count, 0);
  for (const NvmlProcess& process : found) {
    if (process.used != 0 && ++*count <= room) *processes++ = process;
  }
  return room < *count ? kInsufficientSize : kSuccess;
}

int GetHandleByUuid(const char* uuid, const Device** device) {
  constexpr std::string_view kUuids[] = {"MIG-11111111-1111-1111-1111-111111111111",
                                         "MIG-22222222-2222-2222-2222-222222222222"};
  for (const Device& instance : kInstances) {
    if (!mode.starts_with("mig") || mode == "mig-unnamed" || uuid != kUuids[instance.ordinal]) continue;
    *device = &instance;
    return kSuccess;
  }
  return kNotFound;
}

int GetMigMode(const Device* device, unsigned* current, unsigned* pending) {
  *current = *pending = IsPartitionedGpu(device) ? 1 : 0;
  return kSuccess;
}

int GetNumaNodeId(const Device* device, unsigned* node) {
  if (mode != "numa") return kNotSupported;
  *node = static_cast<unsigned>(device->ordinal) + 1;
  return kSuccess;
}

int GetMpsClients(const Device* device, unsigned* count, NvmlProcess* processes) {
  Enter();
  if (const int error = MemoryQueryError(device)) return error;
  if (!mode.starts_with("mps")) return List({}, count, processes);
  const auto [own, other] = ProcessesOn(device);
  return List({other, own}, count, processes);
}

bool IsOld() {
  const char* text = std::getenv("CUDASIM_NVML");
  return text != nullptr && std::string_view(text) == "old";
}

}  // namespace

// Exports `function` as `name`. The loader runs the resolver during dlsym, which can then find nothing.
#define CUDASIM_UNLESS_OLD(name, function)                                        \
  decltype(&(function)) Resolve_##name() { return IsOld() ? nullptr : function; } \
  [[gnu::ifunc("Resolve_" #name)]] decltype(function) name

extern "C" {

CUDASIM_UNLESS_OLD(nvmlDeviceGetHandleByUUID, GetHandleByUuid);
CUDASIM_UNLESS_OLD(nvmlDeviceGetMigMode, GetMigMode);
CUDASIM_UNLESS_OLD(nvmlDeviceGetNumaNodeId, GetNumaNodeId);
CUDASIM_UNLESS_OLD(nvmlDeviceGetMPSComputeRunningProcesses_v2, GetMpsClients);

int nvmlInit_v2() {
  if (const char* text = std::getenv("CUDASIM_NVML")) mode = text;
  return mode == "none" ? kDriverNotLoaded : kSuccess;
}
int nvmlShutdown() { return kSuccess; }

int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  std::snprintf(version, size, "0.0 (simulated)");
  return kSuccess;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* id, const Device** device) {
  const char* after_domain = std::strchr(id, ':');
  const long bus = after_domain != nullptr ? std::strtol(after_domain + 1, nullptr, 16) : 0;
  if (bus < 1 || bus > cudasim::kDeviceCount) return kNotFound;
  *device = &kGpus[bus - 1];
  return kSuccess;
}

int nvmlDeviceGetMemoryInfo(const Device* device, NvmlMemory* memory) {
  Enter();
  if (const int error = MemoryQueryError(device)) return error;
  // The hooks' own calls, on the program's first thread, still return.
  while (mode == "hangs" && syscall(SYS_gettid) != getpid()) pause();
  auto [total, own, others] = CudaSimMemory(device->ordinal);
  if (IsPartitionedGpu(device)) {
    total *= 2;
    others += kOtherInstanceBytes;
  }
  const uint64_t used = own + others < total ? own + others : total;
  *memory = {total, total - used, used};
  return kSuccess;
}

int nvmlDeviceGetComputeRunningProcesses_v2(const Device* device, unsigned* count, NvmlProcess* processes) {
  Enter();
  if (const int error = MemoryQueryError(device)) return error;
  const NvmlProcess server{kMpsServerId, mode.starts_with("mps") ? kMpsServerBytes : 0};
  if (mode == "mps") return List({server}, count, processes);
  const NvmlProcess elsewhere{kOtherInstancesProcessId, IsPartitionedGpu(device) ? kOtherInstanceBytes : 0};
  const auto [own, other] = ProcessesOn(device);
  return List({server, elsewhere, other, own}, count, processes);
}

int nvmlDeviceGetComputeRunningProcesses_v3(const Device* device, unsigned* count, NvmlProcess* processes) {
  return nvmlDeviceGetComputeRunningProcesses_v2(device, count, processes);
}
}
