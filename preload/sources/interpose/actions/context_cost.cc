// Reads memory use before and after, through NVML if it is installed, and else through the driver.
#include "preload/sources/interpose/actions/context_cost.h"

#include "preload/base/proc_files.h"
#include "preload/cuda/driver.h"
#include "preload/monitor/monitor.h"

namespace cudaledger::preload {
namespace {

// Contexts that open at the same time would each be charged for all of them.
std::atomic<int> measuring{0};
std::atomic<uint32_t> tickets{0};

// A process that NVML lists under our ID is this one if it grew with the context.
bool GrewWithContext(std::optional<uint64_t> before, std::optional<uint64_t> after, uint64_t device_rise) {
  return after && *after > before.value_or(0) && (!before || *after - *before >= device_rise / 2);
}

}  // namespace

ContextCost::ContextCost(int device) : device_(device), alone_(measuring++ == 0), ticket_(++tickets) {
  const ErrnoSaver keep;
  BeforeUsingDevice(device);
  if (lists_) before_ = Read(lists_->before);
}

ContextCost::~ContextCost() { --measuring; }

ContextCost::Reading ContextCost::Read(NvmlProcesses& processes) const {
  const ScopedBlockSignals blocked;
  const Driver& driver = Driver::Get();
  Reading reading;
  const NvmlDevice nvml(device_);
  if (nvml.List(NvmlDevice::kCompute, processes))
    reading.process = processes.UseOf(static_cast<uint32_t>(getpid()));
  if (const std::optional<NvmlMemory> memory = nvml.Memory()) reading.device = memory->used;
  // The driver can answer only for the current context's device.
  CUdevice current = -1;
  size_t free = 0;
  size_t total = 0;
  if (!reading.device && driver.query_cuCtxGetDevice(&current) == CUDA_SUCCESS && current == device_ &&
      driver.query_cuMemGetInfo_v2(&free, &total) == CUDA_SUCCESS) {
    reading.device = total - free;
  }
  reading.resident = ResidentBytes();
  reading.resident_files = ResidentFileBytes();
  return reading;
}

void ContextCost::NoteListing(bool under_own_id) const {
  Devices* devices = KnownDevices();
  Device* device = devices == nullptr ? nullptr : devices->Find(device_);
  if (device == nullptr || device->listing == Device::kUnderOwnId) return;
  size_t candidate_pids = 0;
  for (const NvmlProcess& process : lists_->after.view()) {
    const bool known = std::ranges::count(lists_->before.view(), process.pid, &NvmlProcess::pid) != 0;
    if (!known && candidate_pids < Device::kMaxCandidates)
      device->candidate_pids[candidate_pids++] = process.pid;
  }
  device->listing = under_own_id ? Device::kUnderOwnId : Device::kNotUnderOwnId;
}

void ContextCost::Finish(Costs& costs) const {
  format::Context& context = costs.record;
  if (!lists_) return;
  const Reading after = Read(lists_->after);
  const uint64_t device_rise =
      after.device && before_.device ? *after.device - std::min(*after.device, *before_.device) : 0;
  const Device* device = KnownDevices() == nullptr ? nullptr : KnownDevices()->Find(device_);
  const bool known = device != nullptr && device->listing == Device::kUnderOwnId;
  const bool own = GrewWithContext(before_.process, after.process, known ? 0 : device_rise);
  NoteListing(own);
  if (!alone_ || tickets != ticket_) return;
  if (after.resident > before_.resident) context.host_cost = after.resident - before_.resident;
  costs.mapped_bytes = after.resident_files - std::min(after.resident_files, before_.resident_files);
  if (own) {
    context.cost_source = format::CostSource::kProcess;
    context.device_cost = after.process.value_or(0) - before_.process.value_or(0);
  } else if (device_rise != 0) {
    context.cost_source = format::CostSource::kDevice;
    context.device_cost = device_rise;
  }
}

}  // namespace cudaledger::preload
