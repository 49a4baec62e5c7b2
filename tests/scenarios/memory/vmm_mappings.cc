// A mapping keeps memory alive after its handle is released, and one unmap may end several mappings.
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
  CUdeviceptr range;
  // EXPECT kind=vmm_range status=unreleased api=cuMemAddressReserve count=1 bytes=0
  OK(cuMemAddressReserve(&range, 5 * kChunk, 0, 0, 0));
  for (size_t chunk = 0; chunk < 5; ++chunk) {
    CUmemGenericAllocationHandle handle;
    OK(cuMemCreate(&handle, kChunk, &properties, 0));
    // EXPECT kind=vmm_mapping status=unreleased api=cuMemMap count=2 bytes=4194304
    OK(cuMemMap(range + chunk * kChunk, kChunk, 0, handle, 0));
    OK(cuMemRelease(handle));
  }
  OK(cuMemUnmap(range + kChunk, 3 * kChunk));
  FIX(cuMemUnmap(range, kChunk));
  FIX(cuMemUnmap(range + 4 * kChunk, kChunk));
  FIX(cuMemAddressFree(range, 5 * kChunk));
}
