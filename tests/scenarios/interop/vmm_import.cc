// A second process imports an exported VMM handle and forgets it.
// LINK: -lcuda
// PROCESSES: 2
// CUDA: 11.4
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <unistd.h>

#include "tests/scenarios/child_process.h"
#include "tests/scenarios/descriptors.h"
#include "tests/scenarios/scenario.h"

constexpr CUmemAllocationHandleType kAsFile = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

int main(int, char** argv) {
  OK(cudaFree(nullptr));
  CUmemGenericAllocationHandle handle;
  if (scenario::IsChild()) {
    const intptr_t file = scenario::ReadFromParent<int>();
    // EXPECT kind=vmm_handle status=unreleased api=cuMemImportFromShareableHandle count=1
    OK(cuMemImportFromShareableHandle(&handle, reinterpret_cast<void*>(file), kAsFile));
    FIX(cuMemRelease(handle));
    return 0;
  }
  const CUmemAllocationProp properties = scenario::ChunkProperties(kAsFile);
  int file;
  OK(cuMemCreate(&handle, scenario::kChunk, &properties, 0));
  OK(cuMemExportToShareableHandle(&file, handle, kAsFile, 0));
  // Unlike the driver's descriptor, a duplicate stays open across exec.
  scenario::RunChild(argv[0], dup(file));
  OK(cuMemRelease(handle));
}
