// One line makes a VMM handle, an address range and a mapping, which are one piece of memory.
// LINK: -lcuda
// CUDA: 11.4
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/scenarios/descriptors.h"
#include "tests/scenarios/scenario.h"

using scenario::kChunk;

#define MAP_NEW_CHUNK(handle, range)                  \
  OK(cuMemCreate(&(handle), kChunk, &properties, 0)); \
  OK(cuMemAddressReserve(&(range), kChunk, 0, 0, 0)); \
  OK(cuMemMap(range, kChunk, 0, handle, 0))

int main() {
  OK(cudaFree(nullptr));
  const CUmemAllocationProp properties = scenario::ChunkProperties();
  for (int i = 0; i < 3; ++i) {
    CUmemGenericAllocationHandle handle;
    CUdeviceptr range;
    MAP_NEW_CHUNK(handle, range);  // EXPECT kind=vmm_handle status=unreleased count=3 bytes=6291456
    FIX(cuMemUnmap(range, kChunk));
    FIX(cuMemRelease(handle));
    FIX(cuMemAddressFree(range, kChunk));
  }
}
