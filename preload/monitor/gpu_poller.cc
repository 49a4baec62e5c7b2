// Reads the devices' memory use without making a context, spoiling a capture or trusting a wrong PID.
#include "preload/monitor/gpu_poller.h"

#include <sys/stat.h>

#include "preload/base/top_n.h"
#include "preload/cuda/driver.h"

namespace cudaledger::preload {
namespace {

// Listing the others takes two more calls, each of which costs as much as the first.
constexpr uint64_t kOthersEveryUs = 250'000;

bool InFirstPidNamespace() {
  constexpr ino_t kFirstNamespace = 0xEFFFFFFC;
  struct stat space;
  return stat("/proc/self/ns/pid", &space) == 0 && space.st_ino == kFirstNamespace;
}

void AddOther(const NvmlProcess& process, DeviceReadings& found) {
  const std::span known(found.others, found.other_count);
  if (!process.HasUsage() || process.used == 0 ||
      std::ranges::count(known, process.pid, &NvmlProcess::pid) != 0)
    return;
  KeepLargest(found.others, process, &NvmlProcess::used);
  found.other_count = std::min(found.other_count + 1, std::size(found.others));
}

// The driver reserves a stack for every thread that the device can run, and raises their size for good when a
// kernel needs more. The first size is part of what a context costs.
uint64_t KernelStacksOfCurrentContext(int ordinal) {
  constexpr size_t kFirstSize = 1024;
  const Driver& driver = Driver::Get();
  size_t size = 0;
  int processors = 0;
  int threads = 0;
  if (driver.query_cuCtxGetLimit(&size, CU_LIMIT_STACK_SIZE) != CUDA_SUCCESS || size <= kFirstSize) return 0;
  driver.query_cuDeviceGetAttribute(&processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, ordinal);
  driver.query_cuDeviceGetAttribute(&threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, ordinal);
  return (size - kFirstSize) * static_cast<uint64_t>(processors) * static_cast<uint64_t>(threads);
}

}  // namespace

GpuPoller::GpuPoller(Ledger& ledger, Devices& devices)
    : ledger_(ledger), devices_(devices), in_first_namespace_(InFirstPidNamespace()) {}

void GpuPoller::Run() {
  const bool with_others = ledger_.Now() >= others_due_us_;
  for (int ordinal = 0; ordinal < kMaxDevices; ++ordinal) {
    DeviceReadings& found = readings[ordinal];
    if (!found.in_use) continue;
    found.process = found.used = found.capacity = found.pools = std::nullopt;
    found.driver_was_busy = found.has_others = false;
    devices_.Describe(ordinal);
    const Device& device = *devices_.Find(ordinal);
    if (!device.described) continue;
    if (device.total != 0) found.capacity = device.total;
    AskNvml(device, with_others, found);
    found.driver_was_busy = !devices_.gate.Pass([&] { AskDriver(ordinal, device, found); });
    if (with_others) others_due_us_ = ledger_.Now() + kOthersEveryUs;
  }
}

void GpuPoller::AskNvml(const Device& device, bool with_others, DeviceReadings& found) {
  // If the driver gives this process only a part of what NVML describes, the driver's values count.
  if (const auto memory = device.nvml.Memory();
      memory && (device.total == 0 || device.total > memory->total / 4 * 3)) {
    found.used = memory->used;
    found.capacity = memory->total;
  }
  const Device::Listing listing = device.listing;
  const bool trusted = listing == Device::kUnderOwnId || in_first_namespace_;
  const auto pid = static_cast<uint32_t>(getpid());
  if (!device.nvml.List(NvmlDevice::kCompute, processes_)) return;
  if (trusted) found.process = processes_.UseOf(pid);
  // NVML drops a process whose last context has gone.
  if (listing == Device::kUnderOwnId && std::ranges::count(processes_.view(), pid, &NvmlProcess::pid) == 0 &&
      !ledger_.contexts.AnyOn(static_cast<int>(&found - readings))) {
    found.process = 0;
  }
  // Until a context has opened, any of them could be this process.
  if (!with_others || (!trusted && listing == Device::kUntested)) return;
  found.has_others = true;
  found.other_count = 0;
  std::ranges::fill(found.others, NvmlProcess{});
  const auto add_others = [&] {
    for (const NvmlProcess& process : processes_.view()) {
      const auto is_it = [&](const std::atomic<uint32_t>& candidate) { return candidate == process.pid; };
      const bool maybe_own =
          listing != Device::kUnderOwnId && std::ranges::any_of(device.candidate_pids, is_it);
      if (!maybe_own && !(trusted && process.pid == pid)) AddOther(process, found);
    }
  };
  add_others();
  for (const NvmlDevice::Use use : {NvmlDevice::kGraphics, NvmlDevice::kMpsClients}) {
    if (device.nvml.List(use, processes_)) add_others();
  }
}

void GpuPoller::AskDriver(int ordinal, const Device& device, DeviceReadings& found) {
  // On an integrated GPU the driver counts the file cache as used, which would look like growth.
  const bool wants_use = !found.used && !device.integrated;
  const bool wants_stacks = found.process && found.process != found.process_when_asked;
  const bool wants_pools = found.has_default_pool || has_graphs;
  if (!wants_pools) found.pools = 0;
  if (!wants_use && !wants_stacks && !wants_pools) return;
  const Driver& driver = Driver::Get();
  const std::optional<format::Context> context = ledger_.contexts.AnyOn(ordinal);
  if (!context) return;
  unsigned flags = 0;
  int active = 0;
  // A primary context that the runtime has let go keeps its record.
  if (context->primary != 0 &&
      (driver.query_cuDevicePrimaryCtxGetState(ordinal, &flags, &active) != CUDA_SUCCESS || active == 0)) {
    return;
  }
  // In this mode, no call of this thread is refused for another thread's capture, or ends it.
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  driver.query_cuThreadExchangeStreamCaptureMode(&mode);
  if (wants_use || wants_pools) found.pools = PoolsOn(ordinal, found.has_default_pool);

  // A green context's value may be gone while the primary context that it opened lives on.
  if (!(wants_use || wants_stacks) || context->opener == 0 ||
      ledger_.sites.KindOf(context->opener) == Kind::kGreenContext)
    return;
  auto* value = reinterpret_cast<CUcontext>(context->value);
  if (driver.query_cuCtxPushCurrent_v2(value) != CUDA_SUCCESS) return;
  size_t free = 0;
  size_t total = 0;
  if (wants_use && driver.query_cuMemGetInfo_v2(&free, &total) == CUDA_SUCCESS && free <= total) {
    found.used = total - free;
    found.capacity = total;
  }
  if (wants_stacks) {
    found.process_when_asked = found.process;
    if (const uint64_t bytes = KernelStacksOfCurrentContext(ordinal); bytes != 0 || found.kernel_stacks)
      found.kernel_stacks = bytes;
  }
  driver.query_cuCtxPopCurrent_v2(&value);
}

std::optional<uint64_t> GpuPoller::PoolsOn(int ordinal, bool has_default_pool) {
  const Driver& driver = Driver::Get();
  uint64_t sum = 0;
  const auto add = [&](CUmemoryPool pool) {
    cuuint64_t bytes = 0;
    const CUresult result =
        driver.query_cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &bytes);
    sum += bytes;
    return result == CUDA_SUCCESS;
  };
  if (CUmemoryPool pool = nullptr;
      has_default_pool &&
      (driver.query_cuDeviceGetDefaultMemPool(&pool, ordinal) != CUDA_SUCCESS || !add(pool))) {
    return std::nullopt;
  }
  for (size_t index = 0; const std::optional<Devices::Pool> pool = devices_.PoolAt(index); ++index) {
    if (pool->ordinal == ordinal && !add(pool->handle)) return std::nullopt;
  }
  // A driver or device that refuses this has no graph allocations.
  if (cuuint64_t bytes = 0;
      has_graphs && driver.query_cuDeviceGetGraphMemAttribute(ordinal, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT,
                                                              &bytes) == CUDA_SUCCESS) {
    sum += bytes;
  }
  return sum;
}

}  // namespace cudaledger::preload
