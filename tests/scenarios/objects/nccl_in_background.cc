// A split that does not block is stored while the program asks for progress.
// LINK: -lnccl
// BUILDS: static
// OPTIONS: --no-history
// ENV: NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 NCCL_RAS_ENABLE=0
#include <cuda_runtime_api.h>

#include <climits>

#include "tests/fake_cuda/library_objects.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  // The start of an ncclConfig_t, as NCCL 2.17 had it.
  struct {
    size_t size = sizeof(*this);
    unsigned magic = 0xCAFEBEEF, version = 21700;
    int blocking = 0, cluster_size = INT_MIN, min_blocks = INT_MIN, max_blocks = INT_MIN;
    const char* network = nullptr;
  } config;
  const auto wait_for = [](LibraryHandle* comm) {
    for (int state = kNcclInProgress; state == kNcclInProgress;) OK(ncclCommGetAsyncError(comm, &state));
  };
  NcclUniqueId id;
  LibraryHandle *comm, *part = nullptr;
  OK(ncclGetUniqueId(&id));
  ncclCommInitRankConfig(&comm, 1, id, 0, &config);
  wait_for(comm);
  // EXPECT kind=nccl_comm api=ncclCommSplit count=1
  ncclCommSplit(comm, 0, 0, &part, &config);
  wait_for(comm);
  CHECK(part != nullptr);
  wait_for(part);
  FIX(ncclCommAbort(part));
  OK(ncclCommAbort(comm));
}
