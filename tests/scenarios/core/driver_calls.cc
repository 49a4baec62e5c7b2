// A context is forgotten with its contents, each of which is still a finding of its own.
// LINK: -lcuda
// CUDA: 10.0
#include <cuda.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cuInit(0));
  CUcontext context;
  // EXPECT kind=context status=unreleased api=cuCtxCreate count=1 bytes=0 owned_bytes=0
  OK(cuCtxCreate_v2(&context, 0, 0));

  CUdeviceptr buffer;
  size_t pitch;
  // EXPECT kind=device_memory status=unreleased api=cuMemAlloc count=1 bytes=1000
  OK(cuMemAlloc(&buffer, 1000));
  FIX(cuMemFree(buffer));
  // EXPECT kind=device_memory status=unreleased api=cuMemAllocPitch count=1 bytes=5120
  OK(cuMemAllocPitch(&buffer, &pitch, 100, 10, 4));
  FIX(cuMemFree(buffer));
  // EXPECT kind=managed_memory status=unreleased api=cuMemAllocManaged count=1 bytes=2000
  OK(cuMemAllocManaged(&buffer, 2000, CU_MEM_ATTACH_GLOBAL));
  FIX(cuMemFree(buffer));

  CUevent event;
  // EXPECT kind=event status=unreleased api=cuEventCreate count=1
  OK(cuEventCreate(&event, 0));
  FIX(cuEventDestroy(event));

  CUstream stream;
  // EXPECT kind=stream status=unreleased api=cuStreamCreate count=1
  OK(cuStreamCreate(&stream, 0));
  FIX(cuStreamDestroy(stream));
  // EXPECT kind=stream status=unreleased api=cuStreamCreateWithPriority count=1
  OK(cuStreamCreateWithPriority(&stream, 0, 0));
  FIX(cuStreamDestroy(stream));
  FIX(cuCtxDestroy(context));
}
