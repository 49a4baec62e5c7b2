// What NPP's allocators return is the caller's.
// BUILDS: static
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/library_objects.h"
#include "tests/scenarios/optional_library.h"

int main() {
  OK(cudaFree(nullptr));
  void* npp = OpenOrSkip("libnppisu.so.13");
  int step = 0;
  // EXPECT kind=device_memory status=unreleased api=nppiMalloc_8u_C1 count=1 bytes>=262144
  void* image = LOOK_UP(npp, nppiMalloc_8u_C1)(512, 512, &step);
  CHECK(image != nullptr && step >= 512);
  if (scenario::Fixed()) LOOK_UP(npp, nppiFree)(image);
}
