// A simulated NCCL, which opens no connections but checks that the 128-byte id arrives intact.
#include <cuda_runtime_api.h>

#include <cstdlib>
#include <cstring>
#include <utility>

#include "tests/fake_cuda/libraries/library_handle.h"
#include "tests/fake_cuda/library_objects.h"

namespace {

constexpr int kInvalidArgument = 4;
constexpr int kNoColor = -1;

// A split in a group is made at its end. One with a configuration is made when progress is next asked for.
int open_groups = 0;
LibraryHandle** split_in_group = nullptr;
LibraryHandle** split_in_background = nullptr;

NcclUniqueId FixedUniqueId() {
  NcclUniqueId id;
  for (size_t i = 0; i < sizeof id.bytes; ++i) id.bytes[i] = static_cast<char>(i);
  return id;
}

int CreateComm(const char* api, LibraryHandle** comm) {
  return cudasim::CreateHandle(api, comm, {.buffer_sizes = {2 << 20}, .events = 2, .stream = true});
}

int Join(const char* api, LibraryHandle** comm, int ranks, const NcclUniqueId& id, int rank) {
  const bool intact = std::memcmp(id.bytes, FixedUniqueId().bytes, sizeof id.bytes) == 0;
  return intact && rank >= 0 && rank < ranks ? CreateComm(api, comm) : kInvalidArgument;
}

}  // namespace

int ncclGetUniqueId(NcclUniqueId* id) {
  *id = FixedUniqueId();
  return 0;
}

int ncclCommInitRank(LibraryHandle** comm, int ranks, NcclUniqueId id, int rank) {
  return Join("ncclCommInitRank", comm, ranks, id, rank);
}

int ncclCommInitRankConfig(LibraryHandle** comm, int ranks, NcclUniqueId id, int rank, void*) {
  return Join("ncclCommInitRankConfig", comm, ranks, id, rank);
}

int ncclCommInitAll(LibraryHandle** comms, int count, const int* devices) {
  int before = 0;
  cudaGetDevice(&before);
  int status = 0;
  for (int i = 0; i < count && status == 0; ++i) {
    const bool chosen = cudaSetDevice(devices != nullptr ? devices[i] : i) == cudaSuccess;
    status = chosen ? CreateComm("ncclCommInitAll", &comms[i]) : kInvalidArgument;
  }
  cudaSetDevice(before);
  return status;
}

int ncclCommSplit(LibraryHandle*, int color, int, LibraryHandle** part, void* config) {
  *part = nullptr;
  if (color == kNoColor) return 0;
  if (open_groups == 0 && config == nullptr) return CreateComm("ncclCommSplit", part);
  (open_groups != 0 ? split_in_group : split_in_background) = part;
  return 0;
}

int ncclGroupStart() {
  ++open_groups;
  return 0;
}

int ncclGroupEnd() {
  return --open_groups == 0 && split_in_group != nullptr
             ? CreateComm("ncclCommSplit", std::exchange(split_in_group, nullptr))
             : 0;
}

int ncclCommGetAsyncError(LibraryHandle*, int* state) {
  *state = 0;
  return split_in_background != nullptr
             ? CreateComm("ncclCommSplit", std::exchange(split_in_background, nullptr))
             : 0;
}

int ncclCommRegister(LibraryHandle*, void*, size_t, void** registration) {
  return (*registration = std::malloc(1)) == nullptr;
}

int ncclCommDeregister(LibraryHandle*, void* registration) {
  std::free(registration);
  return 0;
}

int ncclMemAlloc(void** memory, size_t bytes) { return cudaMalloc(memory, bytes); }
int ncclMemFree(void* memory) { return cudaFree(memory); }

int ncclCommDestroy(LibraryHandle* comm) {
  return comm != nullptr ? cudasim::DestroyHandle("ncclCommDestroy", comm) : 0;
}

int ncclCommAbort(LibraryHandle* comm) {
  return comm != nullptr ? cudasim::DestroyHandle("ncclCommAbort", comm) : 0;
}
