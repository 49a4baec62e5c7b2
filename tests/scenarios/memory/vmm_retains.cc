// Each retain of a VMM handle needs a release of its own.
// LINK: -lcuda
// CUDA: 11.4
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/scenarios/descriptors.h"
#include "tests/scenarios/scenario.h"

using scenario::kChunk;

int main() {
  OK(cudaFree(nullptr));
  const CUmemAllocationProp properties = scenario::ChunkProperties();
  CUmemGenericAllocationHandle handle;
  CUdeviceptr range;
  OK(cuMemCreate(&handle, kChunk, &properties, 0));
  OK(cuMemAddressReserve(&range, kChunk, 0, 0, 0));
  OK(cuMemMap(range, kChunk, 0, handle, 0));
  OK(cuMemRelease(handle));

  for (int i = 0; i < 3; ++i) {
    // EXPECT kind=vmm_handle status=unreleased api=cuMemRetainAllocationHandle count=2 bytes<=2097152
    OK(cuMemRetainAllocationHandle(&handle, reinterpret_cast<void*>(range + 64)));
    if (i == 1 || scenario::Fixed()) OK(cuMemRelease(handle));
  }
  OK(cuMemUnmap(range, kChunk));
  OK(cuMemAddressFree(range, kChunk));
}
