// One-rank NCCL communicators are forgotten through each call that makes one.
// LINK: -lnccl
// ENV: NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 NCCL_RAS_ENABLE=0
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaSetDevice(0));
  NcclUniqueId id;
  LibraryHandle *comm, *part;
  OK(ncclGetUniqueId(&id));
  // EXPECT kind=nccl_comm status=unreleased api=ncclCommInitRank count=1
  OK(ncclCommInitRank(&comm, 1, id, 0));
  // EXPECT kind=nccl_comm status=unreleased api=ncclCommSplit count=1
  OK(ncclCommSplit(comm, 0, 0, &part, nullptr));
  FIX(ncclCommDestroy(part));
  FIX(ncclCommDestroy(comm));

  OK(ncclGetUniqueId(&id));
  // EXPECT kind=nccl_comm status=unreleased api=ncclCommInitRankConfig count=1
  OK(ncclCommInitRankConfig(&comm, 1, id, 0, nullptr));
  FIX(ncclCommAbort(comm));

  // EXPECT kind=nccl_comm status=unreleased api=ncclCommInitAll count=1
  OK(ncclCommInitAll(&comm, 1, nullptr));
  FIX(ncclCommDestroy(comm));
}
