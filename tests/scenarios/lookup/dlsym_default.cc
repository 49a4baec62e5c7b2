// Calls found with RTLD_DEFAULT and RTLD_NEXT are tracked, and the export releases what they made.
// LINK: -lcuda
// CUDA: 10.0
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <initializer_list>

#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  OK(cuInit(0));
  CHECK(dlsym(RTLD_DEFAULT, "cuNoSuchCall") == nullptr && dlerror() != nullptr);
  for (void* scope : {RTLD_DEFAULT, RTLD_NEXT}) {
    const auto allocate = reinterpret_cast<decltype(&cuMemAlloc)>(dlsym(scope, "cuMemAlloc_v2"));
    CHECK(allocate != nullptr && dlerror() == nullptr);
    CUdeviceptr buffer;
    // EXPECT kind=device_memory status=unreleased api=cuMemAlloc count=2 bytes=200
    OK(allocate(&buffer, 100));
    FIX(cuMemFree(buffer));
  }
}
