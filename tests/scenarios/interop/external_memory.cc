// Memory imported from a file descriptor is forgotten, and so is a buffer mapped from it.
// LINK: -lcuda
// CUDA: 11.4
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/scenarios/descriptors.h"
#include "tests/scenarios/scenario.h"

constexpr CUmemAllocationHandleType kAsFile = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

int main() {
  OK(cudaFree(nullptr));
  const CUmemAllocationProp properties = scenario::ChunkProperties(kAsFile);
  CUmemGenericAllocationHandle handle;
  CUDA_EXTERNAL_MEMORY_HANDLE_DESC source{};
  source.type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD;
  source.size = scenario::kChunk;
  OK(cuMemCreate(&handle, scenario::kChunk, &properties, 0));
  OK(cuMemExportToShareableHandle(&source.handle.fd, handle, kAsFile, 0));

  CUexternalMemory memory;
  // EXPECT kind=external_memory status=unreleased api=cuImportExternalMemory count=1
  const CUresult imported = cuImportExternalMemory(&memory, &source);
  if (imported != CUDA_SUCCESS) scenario::Skip("this driver imports only another API's descriptors");

  CUDA_EXTERNAL_MEMORY_BUFFER_DESC whole{};
  whole.size = scenario::kChunk;
  CUdeviceptr buffer;
  // EXPECT kind=ipc_memory status=unreleased api=cuExternalMemoryGetMappedBuffer count=1 bytes=2097152
  OK(cuExternalMemoryGetMappedBuffer(&buffer, memory, &whole));
  FIX(cuMemFree(buffer));
  FIX(cuDestroyExternalMemory(memory));
  OK(cuMemRelease(handle));
}
