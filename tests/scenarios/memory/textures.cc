// Texture and surface objects made through the runtime are forgotten, although their array is freed.
// CUDA: 10.0
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

int main() {
  const cudaChannelFormatDesc floats = cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindFloat);
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  OK(cudaMallocArray(&resource.res.array.array, &floats, 64, 64, cudaArraySurfaceLoadStore));

  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture;
  cudaSurfaceObject_t surface;
  for (int i = 0; i < 3; ++i) {
    // EXPECT kind=texture status=unreleased api=cudaCreateTextureObject count=2
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    // EXPECT kind=surface status=unreleased api=cudaCreateSurfaceObject count=3
    OK(cudaCreateSurfaceObject(&surface, &resource));
    if (i == 0 || scenario::Fixed()) OK(cudaDestroyTextureObject(texture));
    FIX(cudaDestroySurfaceObject(surface));
  }
  OK(cudaFreeArray(resource.res.array.array));
}
