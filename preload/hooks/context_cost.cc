// Reads memory use before and after, through NVML if it is installed, and else through the driver.
#include "preload/hooks/context_cost.h"

#include <dlfcn.h>

#include "preload/guest/private_memory.h"
#include "preload/guest/proc_files.h"
#include "preload/hooks/driver.h"
#include "preload/loader/fork_safety.h"
#include "preload/loader/real_loader.h"

namespace cudaledger {
namespace {

// NVML's own declarations come with neither the driver nor the runtime's headers.
struct NvmlMemory {
  uint64_t total, free, used;
};
struct NvmlProcess {
  uint32_t pid;
  uint64_t used;
  uint32_t gpu_instance, compute_instance;
};
struct NvmlProcesses {
  NvmlProcess list[1024];
};

struct Nvml {
  std::atomic<int (*)(const char*, void**)> find_device;
  std::atomic<int (*)(void*, NvmlMemory*)> memory;
  std::atomic<int (*)(void*, unsigned*, NvmlProcess*)> processes;
};

// Contexts that open at the same time would each be charged for all of them.
std::atomic<int> measuring{0};
std::atomic<uint32_t> tickets{0};

const Nvml& LoadNvml() {
  static Nvml nvml;
  static std::atomic<pid_t> tried_in{0};
  if (tried_in.exchange(getpid()) == getpid() || LoaderIsStuck()) return nvml;
  const KeepDlerror keep;
  void* library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
  auto* init = library == nullptr ? nullptr : reinterpret_cast<int (*)()>(LookUp(library, "nvmlInit_v2"));
  if (init == nullptr || init() != 0) return nvml;
  const auto bind = [&]<class F>(std::atomic<F>& function, const char* name) {
    function = reinterpret_cast<F>(LookUp(library, name));
  };
  bind(nvml.memory, "nvmlDeviceGetMemoryInfo");
  bind(nvml.processes, "nvmlDeviceGetComputeRunningProcesses_v3");
  bind(nvml.find_device, "nvmlDeviceGetHandleByPciBusId_v2");
  return nvml;
}

std::optional<uint64_t> UseOfThisProcess(const Nvml& nvml, void* device) {
  const Scratch<NvmlProcesses> processes;
  unsigned count = std::size(processes->list);
  if (!processes || nvml.processes == nullptr || nvml.processes.load()(device, &count, processes->list) != 0)
    return std::nullopt;
  for (const NvmlProcess& process : std::span(processes->list, count)) {
    if (process.pid == static_cast<uint32_t>(getpid()) && process.used != UINT64_MAX) return process.used;
  }
  return std::nullopt;
}

}  // namespace

ContextCost::ContextCost(int device)
    : device_(device), alone_(measuring++ == 0), ticket_(++tickets), before_(Read()) {}

ContextCost::~ContextCost() { --measuring; }

ContextCost::Reading ContextCost::Read() const {
  const Undisturbed undisturbed;
  const Driver& driver = Driver::Get();
  Reading reading;
  char bus[32] = {};
  void* device = nullptr;
  if (driver.query_cuDeviceGetPCIBusId(bus, static_cast<int>(sizeof bus), device_) == CUDA_SUCCESS) {
    const Nvml& nvml = LoadNvml();
    if (nvml.find_device != nullptr && nvml.find_device.load()(bus, &device) == 0) {
      reading.process = UseOfThisProcess(nvml, device);
      if (NvmlMemory memory{}; nvml.memory != nullptr && nvml.memory.load()(device, &memory) == 0)
        reading.device = memory.used;
    }
  }
  // The driver can answer only for the current context's device.
  CUdevice current = -1;
  size_t free = 0;
  size_t total = 0;
  if (!reading.device && driver.query_cuCtxGetDevice(&current) == CUDA_SUCCESS && current == device_ &&
      driver.query_cuMemGetInfo_v2(&free, &total) == CUDA_SUCCESS) {
    reading.device = total - free;
  }
  reading.resident = ResidentBytes();
  return reading;
}

void ContextCost::Finish(format::Context& context) const {
  const Reading after = Read();
  if (!alone_ || tickets != ticket_) return;
  if (after.resident > before_.resident) context.host_cost = after.resident - before_.resident;
  if (after.process && *after.process > before_.process.value_or(0)) {
    context.gauge = format::Gauge::kProcess;
    context.device_cost = *after.process - before_.process.value_or(0);
  } else if (after.device && before_.device && *after.device > *before_.device) {
    context.gauge = format::Gauge::kDevice;
    context.device_cost = *after.device - *before_.device;
  }
}

}  // namespace cudaledger
