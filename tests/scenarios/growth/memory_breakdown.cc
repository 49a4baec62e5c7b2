// Leaks buffers that the driver rounds up, streams and contexts, beside a pool that keeps what is freed.
// BUILDS: static
// LINK: -lcuda
// TWIN: none
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdint>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/frame_clock.h"
#include "tests/scenarios/scenario.h"

int main() {
  cudaMemPool_t pool;
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  uint64_t keep = UINT64_MAX;
  OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep));
  void* buffer;
  OK(cudaMallocAsync(&buffer, 256 << 20, nullptr));
  OK(cudaFreeAsync(buffer, nullptr));

  scenario::FrameClock clock;
  for (int frame = 0; frame < clock.kFrames; ++frame, clock.EndFrame()) {
    if (frame % (clock.kFrames / 200) == 0) {
      // EXPECT kind=device_memory count=200 growing=true
      OK(cudaMalloc(&buffer, (2 << 20) + 1));
      for (int i = 0; i < 5; ++i) {
        cudaStream_t stream;
        // EXPECT kind=stream count=1000 growing=true
        OK(cudaStreamCreate(&stream));
      }
    }
    if (frame % (clock.kFrames / 4) == clock.kFrames / 8) {
      CUcontext context;
      // EXPECT kind=context count=4
      OK(cuCtxCreate_v2(&context, 0, 0));
      OK(cuCtxPopCurrent(&context));
    }
  }
}
