// Binds NVML's functions, and hides the differences between their versions.
#include "preload/cuda/nvml.h"

#include <dlfcn.h>

#include <initializer_list>

#include "preload/base/lock.h"
#include "preload/cuda/driver.h"
#include "preload/elf/fork_safety.h"
#include "preload/elf/real_loader.h"

namespace cudaledger::preload {
namespace {

using ListFunction = int (*)(void*, unsigned*, void*);

struct Lister {
  std::atomic<ListFunction> function;
  std::atomic<bool> narrow;  // The first version, whose entries end after `used`.
};

struct Functions {
  std::atomic<int (*)(const char*, void**)> find_device;
  std::atomic<int (*)(const char*, void**)> find_by_uuid;
  std::atomic<int (*)(void*, unsigned*, unsigned*)> mig_mode;
  std::atomic<int (*)(void*, unsigned*)> numa_node;
  std::atomic<int (*)(void*, NvmlMemory*)> memory;
  std::atomic<int (*)(char*, unsigned)> driver_version;
  Lister listers[NvmlDevice::kUses];
} nvml;

template <class Function>
bool Bind(std::atomic<Function>& function, void* library, const char* name,
          std::initializer_list<const char*> suffixes = {""}) {
  for (const char* suffix : suffixes) {
    function = reinterpret_cast<Function>(LookUp(library, Text<64>().Append(name).Append(suffix).c_str()));
    if (function != nullptr) return true;
  }
  return false;
}

void BindAll() {
  const DlerrorSaver keep;
  void* library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
  std::atomic<int (*)()> init{nullptr};
  if (library == nullptr || !Bind(init, library, "nvmlInit", {"_v2", ""}) || init.load()() != 0) return;
  const auto bind_lister = [&](Lister& lister, const char* name) {
    // Some drivers of the 535 series give _v3 longer entries than any before or since.
    lister.narrow = !Bind(lister.function, library, name, {"_v2", "_v3"});
    if (lister.narrow) Bind(lister.function, library, name);
  };
  bind_lister(nvml.listers[NvmlDevice::kCompute], "nvmlDeviceGetComputeRunningProcesses");
  bind_lister(nvml.listers[NvmlDevice::kGraphics], "nvmlDeviceGetGraphicsRunningProcesses");
  bind_lister(nvml.listers[NvmlDevice::kMpsClients], "nvmlDeviceGetMPSComputeRunningProcesses");
  Bind(nvml.find_by_uuid, library, "nvmlDeviceGetHandleByUUID");
  Bind(nvml.mig_mode, library, "nvmlDeviceGetMigMode");
  Bind(nvml.numa_node, library, "nvmlDeviceGetNumaNodeId");
  Bind(nvml.memory, library, "nvmlDeviceGetMemoryInfo");
  Bind(nvml.driver_version, library, "nvmlSystemGetDriverVersion");
  Bind(nvml.find_device, library, "nvmlDeviceGetHandleByPciBusId", {"_v2", ""});
}

bool IsInMigMode(void* gpu) {
  constexpr unsigned kMigEnabled = 1;
  unsigned current = 0;
  unsigned pending = 0;
  const auto function = nvml.mig_mode.load();
  return function != nullptr && function(gpu, &current, &pending) == 0 && current == kMigEnabled;
}

// Null if NVML does not know it by this UUID, as on the first drivers with MIG.
void* FindMigInstance(int ordinal) {
  void* instance = nullptr;
  const auto find = nvml.find_by_uuid.load();
  const Text<40> uuid = UuidOf(ordinal);
  return find != nullptr && !uuid.empty() &&
                 find(Text<48>().Append("MIG-").Append(uuid.view()).c_str(), &instance) == 0
             ? instance
             : nullptr;
}

// An older driver cannot say.
bool MayUseMps(int ordinal) {
  // CU_DEVICE_ATTRIBUTE_MPS_ENABLED, which CUDA 12.0's headers lack.
  constexpr auto kMpsEnabled = static_cast<CUdevice_attribute>(133);
  int enabled = 0;
  return Driver::Get().query_cuDeviceGetAttribute(&enabled, kMpsEnabled, ordinal) != CUDA_SUCCESS ||
         enabled != 0;
}

}  // namespace

Text<40> UuidOf(int ordinal) {
  const Driver& driver = Driver::Get();
  Text<40> text;
  CUuuid id{};
  // The later version tells the instances of a partitioned device apart.
  if (driver.query_cuDeviceGetUuid_v2(&id, ordinal) != CUDA_SUCCESS &&
      driver.query_cuDeviceGetUuid(&id, ordinal) != CUDA_SUCCESS) {
    return text;
  }
  for (int at = 0; at < 16; ++at) {
    const bool opens_group = at >= 4 && at <= 10 && at % 2 == 0;
    text.Format("%s%02x", opens_group ? "-" : "", static_cast<unsigned char>(id.bytes[at]));
  }
  return text;
}

void LoadNvml() {
  static std::atomic<pid_t> tried_in{0};
  static std::atomic<pid_t> done_in{0};
  if (tried_in.exchange(getpid()) != getpid()) {
    if (!LoaderIsStuck()) BindAll();
    done_in = getpid();
  }
  // Bounded, since the thread that loads it may be waiting for the loader's lock, which this one holds.
  for (int pauses = 0; pauses < 2000 && done_in != getpid(); ++pauses) SleepMicroseconds(1000);
}

Text<96> NvmlDriverVersion() {
  char version[96] = {};
  const auto function = nvml.driver_version.load();
  if (function == nullptr || function(version, sizeof version - 1) != 0) return {};
  return Text<96>().Append(version);
}

std::optional<uint64_t> NvmlProcesses::UseOf(uint32_t pid) const {
  const auto found = std::ranges::find(view(), pid, &NvmlProcess::pid);
  if (std::ranges::count(view(), pid, &NvmlProcess::pid) != 1 || !found->HasUsage()) return std::nullopt;
  return found->used;
}

NvmlDevice::NvmlDevice(int ordinal) {
  char bus[32] = {};
  const auto find = nvml.find_device.load();
  if (find == nullptr ||
      Driver::Get().query_cuDeviceGetPCIBusId(bus, static_cast<int>(sizeof bus), ordinal) != CUDA_SUCCESS ||
      find(bus, &gpu_) != 0) {
    gpu_ = nullptr;
    return;
  }
  // In MIG mode the GPU's own handle needs privileges, and then answers for all instances together.
  const bool partitioned = IsInMigMode(gpu_);
  handle_ = partitioned ? FindMigInstance(ordinal) : gpu_;
  is_mig_instance_ = partitioned && handle_ != nullptr;
  may_use_mps_ = MayUseMps(ordinal);
}

bool NvmlDevice::IsNumaNode() const {
  unsigned node = UINT_MAX;
  const auto function = nvml.numa_node.load();
  return gpu_ != nullptr && function != nullptr && function(gpu_, &node) == 0 && node != UINT_MAX;
}

std::optional<NvmlMemory> NvmlDevice::Memory() const {
  NvmlMemory memory{};
  const auto function = nvml.memory.load();
  if (handle_ == nullptr || function == nullptr || function(handle_, &memory) != 0 || memory.total == 0 ||
      memory.used > memory.total) {
    return std::nullopt;
  }
  return memory;
}

bool NvmlDevice::List(Use use, NvmlProcesses& processes) const {
  processes.count = 0;
  if (!Append(use, processes)) return false;
  if (use == kCompute && may_use_mps_) Append(kMpsClients, processes);
  return true;
}

bool NvmlDevice::Append(Use use, NvmlProcesses& processes) const {
  const Lister& lister = nvml.listers[use];
  const ListFunction function = lister.function;
  const std::span known(processes.list, processes.count);
  NvmlProcess* added = processes.list + known.size();
  const size_t room = std::size(processes.list) - known.size();
  auto count = static_cast<unsigned>(room);
  if (handle_ == nullptr || function == nullptr || function(handle_, &count, added) != 0 || count > room)
    return false;
  constexpr size_t kNarrowSize = offsetof(NvmlProcess, gpu_instance);
  for (size_t left = lister.narrow ? count : 0; left-- > 0;)
    std::memmove(&added[left], reinterpret_cast<char*>(added) + left * kNarrowSize, kNarrowSize);
  for (const NvmlProcess& process : std::span(added, count)) {
    const auto same = std::ranges::find(known, process.pid, &NvmlProcess::pid);
    if (same == known.end()) {
      processes.list[processes.count++] = process;
    } else if (!same->HasUsage() || same->used == 0) {
      same->used = process.used;
    }
  }
  return true;
}

}  // namespace cudaledger::preload
