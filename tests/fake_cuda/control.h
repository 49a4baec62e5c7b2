// What a test can ask of the simulated driver beyond the CUDA API: failures, and its own counts.
//
// The driver also reads these variables at cuInit:
//   CUDASIM_MAX_CONTEXTS  contexts that one device can hold (default: as many as its memory allows)
//   CUDASIM_DEVICE_MIB    memory of each of the two devices (default 81920)
//   CUDASIM_NO_SHUTDOWN   if 1, the driver keeps working during exit, so the runtime's last release succeeds
//   CUDASIM_INTEGRATED    if 1, the devices say that they share the host's memory
//   CUDASIM_MPS           the devices' MPS attribute: 0 or 1, or -1 for a driver too old to have it
//   CUDASIM_NUMA_NODE     their NUMA attribute, with the same values
//   CUDASIM_CONTEXT_HOST_MIB       host memory that each context maps and touches (default 0)
//   CUDASIM_CONTEXT_MAPPED_MIB     more of it, mapped from a file, as most of the real cost is (default 0)
//   CUDASIM_EVENT_HOST_BYTES       host heap that each event takes, and never gives back (default 0)
//   CUDASIM_CHILDREN_KEEP_MEMORY   if 1, a dead process keeps its mappings while its forked children live
//   CUDASIM_OTHERS_MIB             what another process holds of device 0 at the start
//   CUDASIM_OTHERS_MIB_PER_SECOND  how fast it takes more
//
// NVML reads CUDASIM_NVML:
//   none          it does not start
//   no-figures    it starts, and supports nothing about memory, as on a Jetson
//   no-processes  it lists no process
//   no-sizes      it lists this process without a size, as under WSL
//   host-pids     it lists this process under another ID, as in a container
//   stranger      the same, and the other process has this one's ID
//   hangs         calls from any thread but the first never return
//   slow-unload   its destructor takes a while
#pragma once

#include <cstdint>

extern "C" {

struct CudaSimTotals {
  int64_t count;
  int64_t bytes;
};

struct CudaSimDeviceMemory {
  uint64_t total;
  uint64_t used_by_process;
  uint64_t used_by_others;
};

// Makes this thread's next call of `name` return `code` and do nothing. The name has no _v2 or _ptsz suffix
// and must outlive that call. The simulated libraries' calls (cufftPlan1d) can be named too.
void CudaSimFailNext(const char* name, int code);

// The kinds that the driver counts, spelled as in reports; null past the last.
const char* CudaSimKindName(int index);

// Each reference to a primary context, VMM handle or IPC mapping counts; its bytes count once.
CudaSimTotals CudaSimLive(const char* kind);

// What was reclaimed when its context was destroyed.
CudaSimTotals CudaSimReclaimed(const char* kind);

CudaSimDeviceMemory CudaSimMemory(int device);

// Simulates another process that holds `bytes` of the device's memory.
void CudaSimSetUsedByOthers(int device, uint64_t bytes);

// Simulates a library that makes an event through one of the driver's private tables.
struct CUevent_st* CudaSimMakeEventUnseen();

// Simulates memory that the driver takes for this process, or gives back, with no call to show for it.
void CudaSimTakeUntracked(int device, int64_t bytes);
}
