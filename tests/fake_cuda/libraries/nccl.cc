// A simulated NCCL, which opens no connections but checks that the 128-byte id arrives intact.
#include <cuda_runtime_api.h>

#include <cstring>

#include "tests/fake_cuda/libraries/library_handle.h"

namespace {

constexpr int kInvalidArgument = 4;
constexpr int kNoColor = -1;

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

int ncclCommSplit(LibraryHandle*, int color, int, LibraryHandle** part, void*) {
  *part = nullptr;
  return color == kNoColor ? 0 : CreateComm("ncclCommSplit", part);
}

int ncclCommDestroy(LibraryHandle* comm) {
  return comm != nullptr ? cudasim::DestroyHandle("ncclCommDestroy", comm) : 0;
}

int ncclCommAbort(LibraryHandle* comm) {
  return comm != nullptr ? cudasim::DestroyHandle("ncclCommAbort", comm) : 0;
}
