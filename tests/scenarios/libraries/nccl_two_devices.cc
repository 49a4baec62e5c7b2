// One NCCL call makes a communicator for each device; a rank that opts out of a split gets none.
// ONLY: simulated
// LINK: -lnccl
#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

int main() {
  LibraryHandle *comms[2], *part;
  // EXPECT kind=nccl_comm status=unreleased api=ncclCommInitAll count=2
  OK(ncclCommInitAll(comms, 2, nullptr));
  OK(ncclCommSplit(comms[0], -1, 0, &part, nullptr));
  CHECK(part == nullptr);
  for (LibraryHandle* comm : comms) FIX(ncclCommDestroy(comm));
}
