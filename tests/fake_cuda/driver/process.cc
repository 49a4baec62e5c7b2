// Starts and shuts down the simulated driver, describes its devices, and serves the control API.
#include "tests/fake_cuda/driver/process.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "tests/fake_cuda/driver/calls.h"
#include "tests/fake_cuda/private_table.h"

namespace cudasim {
namespace {

constexpr const char* kKindNames[] = {"device_memory",   "managed_memory",
                                      "pinned_memory",   "registered_memory",
                                      "async_memory",    "graph_memory",
                                      "ipc_memory",      "array",
                                      "memory_pool",     "vmm_handle",
                                      "vmm_range",       "vmm_mapping",
                                      "context",         "primary_context",
                                      "green_context",   "stream",
                                      "event",           "module",
                                      "library",         "graph",
                                      "graph_exec",      "texture",
                                      "surface",         "graphics_resource",
                                      "external_memory", "external_semaphore"};
constexpr int kNamedKinds = static_cast<int>(Kind::kOnlyMapped);
static_assert(std::size(kKindNames) == kNamedKinds);

enum class Phase { kFresh, kRunning, kForked, kShutDown };

struct ThreadState {
  const char* failing_name;
  int failing_code;
  bool in_host_callback;
  bool per_thread_stream;
};

std::mutex driver_lock;
std::atomic<Phase> phase = Phase::kFresh;
int max_contexts = INT_MAX;
bool integrated = false;
// From CUDASIM_NUMA_NODE and CUDASIM_MPS: 0 or 1, or -1 for a driver that is too old to have the attribute.
long numa_node = 0;
long mps_enabled = 0;
size_t context_host_bytes = 0;
size_t context_mapped_bytes = 0;
double others_bytes_per_second = 0;
std::chrono::steady_clock::time_point started;
thread_local ThreadState this_thread;

long Setting(const char* name, long fallback) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtol(text, nullptr, 10) : fallback;
}

int TakeFailure(const char* name) {
  if (this_thread.failing_name == nullptr || std::strcmp(this_thread.failing_name, name) != 0) return 0;
  this_thread.failing_name = nullptr;
  return this_thread.failing_code;
}

CUresult PhaseError() {
  const Phase now = phase;
  if (now == Phase::kRunning) return CUDA_SUCCESS;
  return now == Phase::kShutDown ? CUDA_ERROR_DEINITIALIZED : CUDA_ERROR_NOT_INITIALIZED;
}

void ShutDown() {
  Phase running = Phase::kRunning;
  phase.compare_exchange_strong(running, Phase::kShutDown);
}

// Once it is unloaded at exit, the real driver says "deinitialised" even if it was never started.
[[gnu::destructor]] void Finalise() {
  Phase fresh = Phase::kFresh;
  phase.compare_exchange_strong(fresh, Phase::kShutDown);
}

// The real driver keeps a process's address space, with all its mappings, until the last copy of a device
// descriptor is closed. Here a helper that shares the address space waits for that.
void OutliveProcessWhileChildrenRun() {
  static int ends[2];
  alignas(16) static char stack[1 << 16];
  if (pipe2(ends, O_CLOEXEC) != 0) Crash("no pipe could be made");
  const auto wait_for_last_close = [](void*) {
    for (int fd = 0; fd < 1024; ++fd) {
      if (fd != ends[0]) syscall(SYS_close, fd);
    }
    char byte;
    return static_cast<int>(syscall(SYS_read, ends[0], &byte, 1));
  };
  if (clone(wait_for_last_close, std::end(stack), CLONE_VM, nullptr) < 0) Crash("no helper could be started");
}

Kind KindNamed(const char* name) {
  for (int index = 0; index < kNamedKinds; ++index) {
    if (std::strcmp(kKindNames[index], name) == 0) return static_cast<Kind>(index);
  }
  std::fprintf(stderr, "The simulated driver counts no kind named %s.\n", name);
  std::abort();
}

}  // namespace

std::mutex& DriverLock() { return driver_lock; }
bool NullStreamIsPerThread() { return this_thread.per_thread_stream; }
int MaxContexts() { return max_contexts; }
size_t ContextMappedBytes() { return context_mapped_bytes; }
size_t ContextHostBytes() { return context_host_bytes; }

void Crash(const char* reason) {
  std::fprintf(stderr, "In the simulated driver, %s.\n", reason);
  std::abort();
}

CudaSimDeviceMemory MemoryNow(int device) {
  CudaSimDeviceMemory memory = Memory(device);
  if (device != 0 || others_bytes_per_second == 0) return memory;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - started;
  memory.used_by_others += RoundUp(static_cast<uint64_t>(elapsed.count() * others_bytes_per_second), 2 << 20);
  return memory;
}

CUresult CheckCallAllowed(const char* name, CallMode mode, bool per_thread_stream) {
  if (mode != CallMode::kAnyTime) {
    CUDASIM_TRY(PhaseError());
    if (this_thread.in_host_callback) return CUDA_ERROR_NOT_PERMITTED;
  }
  this_thread.per_thread_stream = per_thread_stream;
  return static_cast<CUresult>(TakeFailure(name));
}

CUresult Init(unsigned flags) {
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  if (phase != Phase::kFresh) return PhaseError();
  const std::lock_guard lock(driver_lock);
  if (phase != Phase::kFresh) return PhaseError();
  max_contexts = static_cast<int>(Setting("CUDASIM_MAX_CONTEXTS", INT_MAX));
  if (const long mebibytes = Setting("CUDASIM_DEVICE_MIB", 0); mebibytes > 0) {
    for (int device = 0; device < kDeviceCount; ++device) Memory(device).total = mebibytes << 20;
  }
  integrated = Setting("CUDASIM_INTEGRATED", 0) != 0;
  numa_node = Setting("CUDASIM_NUMA_NODE", 0);
  mps_enabled = Setting("CUDASIM_MPS", 0);
  context_mapped_bytes = Setting("CUDASIM_CONTEXT_MAPPED_MIB", 0) << 20;
  context_host_bytes = Setting("CUDASIM_CONTEXT_HOST_MIB", 0) << 20;
  Memory(0).used_by_others += Setting("CUDASIM_OTHERS_MIB", 0) << 20;
  others_bytes_per_second = static_cast<double>(Setting("CUDASIM_OTHERS_MIB_PER_SECOND", 0) << 20);
  started = std::chrono::steady_clock::now();
  // The lock may be held by a thread that the child does not have, so the child must never take it.
  pthread_atfork(nullptr, nullptr, [] { phase = Phase::kForked; });
  if (Setting("CUDASIM_CHILDREN_KEEP_MEMORY", 0) != 0) OutliveProcessWhileChildrenRun();
  if (Setting("CUDASIM_NO_SHUTDOWN", 0) == 0) std::atexit(ShutDown);
  phase = Phase::kRunning;
  return CUDA_SUCCESS;
}

CUresult GetExportTable(const void** table, const CUuuid*) {
  static constexpr PrivateTable kTable = {.primary_device =
                                              [](CUcontext context, bool* active) {
                                                const std::lock_guard lock(driver_lock);
                                                return PrimaryDevice(reinterpret_cast<Handle>(context),
                                                                     active);
                                              },
                                          .in_host_callback = [] { return this_thread.in_host_callback; },
                                          .take_failure = TakeFailure};
  *table = &kTable;
  return CUDA_SUCCESS;
}

CUresult GetErrorName(CUresult error, const char** name) {
#define NAMED(code) \
  { code, #code }
  static constexpr std::pair<CUresult, const char*> kNames[] = {NAMED(CUDA_SUCCESS),
                                                                NAMED(CUDA_ERROR_INVALID_VALUE),
                                                                NAMED(CUDA_ERROR_OUT_OF_MEMORY),
                                                                NAMED(CUDA_ERROR_NOT_INITIALIZED),
                                                                NAMED(CUDA_ERROR_DEINITIALIZED),
                                                                NAMED(CUDA_ERROR_INVALID_CONTEXT),
                                                                NAMED(CUDA_ERROR_INVALID_HANDLE),
                                                                NAMED(CUDA_ERROR_NOT_PERMITTED),
                                                                NAMED(CUDA_ERROR_UNKNOWN)};
#undef NAMED
  *name = nullptr;
  for (const auto& [code, text] : kNames) {
    if (code == error) *name = text;
  }
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult DeviceGetCount(int* count) {
  *count = kDeviceCount;
  return CUDA_SUCCESS;
}

CUresult DeviceGet(int* device, int ordinal) {
  if (!IsDevice(ordinal)) return CUDA_ERROR_INVALID_DEVICE;
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult DeviceGetName(char* name, int size, int device) {
  if (!IsDevice(device)) return CUDA_ERROR_INVALID_DEVICE;
  std::snprintf(name, size, "Simulated GPU");
  return CUDA_SUCCESS;
}

CUresult DeviceGetUuid(CUuuid* id, int device) {
  if (!IsDevice(device)) return CUDA_ERROR_INVALID_DEVICE;
  std::memset(id->bytes, 0x11 * (device + 1), sizeof id->bytes);
  return CUDA_SUCCESS;
}

CUresult DeviceTotalMem(size_t* bytes, int device) {
  if (!IsDevice(device)) return CUDA_ERROR_INVALID_DEVICE;
  *bytes = Memory(device).total;
  return CUDA_SUCCESS;
}

CUresult DeviceGetAttribute(int* value, CUdevice_attribute attribute, int device) {
  if (!IsDevice(device)) return CUDA_ERROR_INVALID_DEVICE;
  // By number, since CUDA 12.0's headers lack them.
  constexpr int kNumaConfig = 130;
  constexpr int kMpsEnabled = 133;
  const int number = attribute;
  const long answer = attribute == CU_DEVICE_ATTRIBUTE_INTEGRATED             ? long{integrated}
                      : attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? kMultiprocessors
                      : attribute == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR
                          ? kThreadsPerMultiprocessor
                      : number == kNumaConfig ? numa_node
                      : number == kMpsEnabled ? mps_enabled
                                              : -1;
  if (answer < 0) return CUDA_ERROR_INVALID_VALUE;
  *value = static_cast<int>(answer);
  return CUDA_SUCCESS;
}

CUresult DeviceGetPciBusId(char* id, int size, int device) {
  if (!IsDevice(device)) return CUDA_ERROR_INVALID_DEVICE;
  std::snprintf(id, size, "0000:%02X:00.0", device + 1);
  return CUDA_SUCCESS;
}

// The callback runs on a thread of the driver's, as the real one does, but before the launch returns.
CUresult LaunchHostFunc(Handle, CUhostFn callback, void* data) {
  std::thread([=] {
    this_thread.in_host_callback = true;
    callback(data);
  }).join();
  return CUDA_SUCCESS;
}

extern "C" {

void CudaSimFailNext(const char* name, int code) {
  this_thread.failing_name = name;
  this_thread.failing_code = code;
}

const char* CudaSimKindName(int index) { return index < kNamedKinds ? kKindNames[index] : nullptr; }

CudaSimTotals CudaSimLive(const char* kind) {
  const std::lock_guard lock(driver_lock);
  return Live(KindNamed(kind));
}

CudaSimTotals CudaSimReclaimed(const char* kind) {
  const std::lock_guard lock(driver_lock);
  return Reclaimed(KindNamed(kind));
}

CudaSimDeviceMemory CudaSimMemory(int device) {
  if (phase == Phase::kForked) return Memory(device);
  const std::lock_guard lock(driver_lock);
  return MemoryNow(device);
}

CUevent_st* CudaSimMakeEventUnseen() {
  const std::lock_guard lock(driver_lock);
  Handle event = 0;
  EventCreate(&event);
  return reinterpret_cast<CUevent>(event);
}

void CudaSimTakeUntracked(int device, int64_t bytes) {
  const std::lock_guard lock(driver_lock);
  Memory(device).used_by_process += bytes;
}

void CudaSimSetUsedByOthers(int device, uint64_t bytes) {
  const std::lock_guard lock(driver_lock);
  Memory(device).used_by_others = bytes;
}
}

}  // namespace cudasim
