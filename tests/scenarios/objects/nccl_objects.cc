// NCCL stores a split at the end of its group. A registration ends with its communicator.
// LINK: -lnccl
// BUILDS: static
// OPTIONS: --no-history
// ENV: NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 NCCL_RAS_ENABLE=0
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/library_objects.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  LibraryHandle *comm, *part = nullptr;
  OK(ncclCommInitAll(&comm, 1, nullptr));
  OK(ncclGroupStart());
  // EXPECT kind=nccl_comm api=ncclCommSplit count=1
  OK(ncclCommSplit(comm, 0, 0, &part, nullptr));
  OK(ncclGroupEnd());

  void *memory, *registration;
  OK(cudaMalloc(&memory, 2 << 20));
  OK(ncclCommRegister(comm, memory, 2 << 20, &registration));
  // EXPECT kind=library_object object_type=ncclRegistration count=1
  OK(ncclCommRegister(part, memory, 2 << 20, &registration));
  FIX(ncclCommDeregister(part, registration));
  FIX(ncclCommDestroy(part));
  OK(ncclCommDestroy(comm));
  OK(cudaFree(memory));

  // EXPECT status=unreleased api=ncclMemAlloc count>=1
  OK(ncclMemAlloc(&memory, 2 << 20));
  FIX(ncclMemFree(memory));
}
