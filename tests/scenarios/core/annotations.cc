// The C API finds handles of every sort by their values, and a pool's blocks are findings of their own.
// LINK: -lcufft
// BUILDS: static
// CUDA: 10.0
#include <cuda_runtime_api.h>
#include <cudaledger/cudaledger.h>
#include <cufft.h>

#include "tests/scenarios/scenario.h"

int main() {
  const int active = cudaledger_active();
  void* arena;
  OK(cudaMalloc(&arena, 1 << 20));
  CHECK(cudaledger_keep(arena, "the arena") == active);
  for (char* block = static_cast<char*>(arena); block != static_cast<char*>(arena) + 3072; block += 1024) {
    // EXPECT kind=pool_block status=unreleased count=3 bytes=3000
    cudaledger_pool_alloc(block, 1000);
  }
  if (scenario::Fixed()) cudaledger_pool_clear(arena, 1 << 20);

  cufftHandle kept, forgotten;
  OK(cufftPlan1d(&kept, 1024, CUFFT_C2C, 1));
  CHECK(cudaledger_keep_kind("cufft_plan", kept, nullptr) == active);
  // EXPECT kind=cufft_plan status=unreleased count=1 named=1
  OK(cufftPlan1d(&forgotten, 1024, CUFFT_C2C, 1));
  CHECK(cudaledger_name(forgotten, "spectrum") == active);
  FIX(cufftDestroy(forgotten));

  // A texture and a surface may have one number, and then it takes the kind to tell them apart.
  const cudaledger::KeepScope keep("for good");
  const cudaChannelFormatDesc floats = cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindFloat);
  cudaResourceDesc resource{};
  OK(cudaMallocArray(&resource.res.array.array, &floats, 64, 64, cudaArraySurfaceLoadStore));
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture;
  cudaSurfaceObject_t surface;
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  OK(cudaCreateSurfaceObject(&surface, &resource));
  CHECK(texture != surface || cudaledger_name(texture, "which?") == 0);
  CHECK(cudaledger_name_kind("texture", texture, "this") == active);
}
