// A semaphore and an image that a real program would import from Vulkan are forgotten.
// ONLY: simulated
// LINK: -lcuda
// CUDA: 10.0
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <fcntl.h>

#include "tests/scenarios/descriptors.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC fence{};
  fence.type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD;
  fence.handle.fd = open("/dev/null", O_RDONLY);
  CUexternalSemaphore semaphore;
  // EXPECT kind=external_semaphore status=unreleased api=cuImportExternalSemaphore count=1
  OK(cuImportExternalSemaphore(&semaphore, &fence));
  FIX(cuDestroyExternalSemaphore(semaphore));

  CUDA_EXTERNAL_MEMORY_HANDLE_DESC source{};
  source.type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD;
  source.handle.fd = open("/dev/null", O_RDONLY);
  source.size = 1 << 20;
  CUexternalMemory memory;
  OK(cuImportExternalMemory(&memory, &source));
  const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC layout{0, scenario::FloatArray(64, 64), 1, {}};
  CUmipmappedArray image;
  // EXPECT kind=array status=unreleased api=cuExternalMemoryGetMappedMipmappedArray count=1
  OK(cuExternalMemoryGetMappedMipmappedArray(&image, memory, &layout));
  FIX(cuMipmappedArrayDestroy(image));
  OK(cuDestroyExternalMemory(memory));
}
