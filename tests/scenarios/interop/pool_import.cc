// A second process imports a pool and a pointer from it, and forgets both.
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

struct Shared {
  intptr_t pool_file;
  CUmemPoolPtrExportData buffer;
};

int main(int, char** argv) {
  OK(cudaFree(nullptr));
  CUmemoryPool pool;
  CUdeviceptr buffer;
  if (scenario::IsChild()) {
    auto shared = scenario::ReadFromParent<Shared>();
    // EXPECT kind=memory_pool status=unreleased api=cuMemPoolImportFromShareableHandle count=1
    OK(cuMemPoolImportFromShareableHandle(&pool, reinterpret_cast<void*>(shared.pool_file), kAsFile, 0));
    // EXPECT kind=ipc_memory status=unreleased api=cuMemPoolImportPointer count=1
    OK(cuMemPoolImportPointer(&buffer, pool, &shared.buffer));
    FIX(cuMemFree(buffer));
    FIX(cuMemPoolDestroy(pool));
    return 0;
  }
  const CUmemPoolProps properties = scenario::PoolProperties(kAsFile);
  int file;
  OK(cuMemPoolCreate(&pool, &properties));
  OK(cuMemPoolExportToShareableHandle(&file, pool, kAsFile, 0));
  OK(cuMemAllocFromPoolAsync(&buffer, 4096, pool, nullptr));
  OK(cuStreamSynchronize(nullptr));
  // Unlike the driver's descriptor, a duplicate stays open across exec.
  Shared shared{dup(file), {}};
  OK(cuMemPoolExportPointer(&shared.buffer, buffer));
  scenario::RunChild(argv[0], shared);
  OK(cuMemFree(buffer));
  OK(cuMemPoolDestroy(pool));
}
