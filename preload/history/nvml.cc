// Binds NVML's functions, and hides the differences between their versions.
#include "preload/history/nvml.h"

#include <dlfcn.h>

#include <initializer_list>

#include "preload/guest/lock.h"
#include "preload/hooks/driver.h"
#include "preload/loader/fork_safety.h"
#include "preload/loader/real_loader.h"

namespace cudaledger {
namespace {

using ListFunction = int (*)(void*, unsigned*, void*);

struct Lister {
  std::atomic<ListFunction> function;
  std::atomic<bool> narrow;  // The first version, whose entries end after `used`.
};

struct Functions {
  std::atomic<int (*)(const char*, void**)> find_device;
  std::atomic<int (*)(void*, NvmlMemory*)> memory;
  std::atomic<int (*)(char*, unsigned)> driver_version;
  Lister listers[2];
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
  const KeepDlerror keep;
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
  Bind(nvml.memory, library, "nvmlDeviceGetMemoryInfo");
  Bind(nvml.driver_version, library, "nvmlSystemGetDriverVersion");
  Bind(nvml.find_device, library, "nvmlDeviceGetHandleByPciBusId", {"_v2", ""});
}

}  // namespace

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
  if (std::ranges::count(view(), pid, &NvmlProcess::pid) != 1 || !found->HasFigure()) return std::nullopt;
  return found->used;
}

NvmlDevice::NvmlDevice(int ordinal) {
  char bus[32] = {};
  const auto find = nvml.find_device.load();
  if (find == nullptr ||
      Driver::Get().query_cuDeviceGetPCIBusId(bus, static_cast<int>(sizeof bus), ordinal) != CUDA_SUCCESS ||
      find(bus, &handle_) != 0) {
    handle_ = nullptr;
  }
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
  const Lister& lister = nvml.listers[use];
  const ListFunction function = lister.function;
  unsigned count = std::size(processes.list);
  processes.count = 0;
  if (handle_ == nullptr || function == nullptr || function(handle_, &count, processes.list) != 0 ||
      count > std::size(processes.list)) {
    return false;
  }
  constexpr size_t kNarrowSize = offsetof(NvmlProcess, gpu_instance);
  for (size_t left = lister.narrow ? count : 0; left-- > 0;)
    std::memmove(&processes.list[left], reinterpret_cast<char*>(processes.list) + left * kNarrowSize,
                 kNarrowSize);
  processes.count = count;
  return true;
}

}  // namespace cudaledger
