// Two contexts give their textures and surfaces the same numbers; releasing one leaves the other.
// LINK: -lcuda
// CUDA: 10.0
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/descriptors.h"
#include "tests/scenarios/scenario.h"

static CUDA_RESOURCE_DESC NewArray() {
  const CUDA_ARRAY3D_DESCRIPTOR shape = scenario::FloatArray(64, 64, 0, CUDA_ARRAY3D_SURFACE_LDST);
  CUarray array;
  OK(cuArray3DCreate(&array, &shape));
  return scenario::ArrayResource(array);
}

static void UseAnotherContext() {
  CUcontext context;
  OK(cuCtxCreate_v2(&context, 0, 0));
  const CUDA_RESOURCE_DESC resource = NewArray();
  const CUDA_TEXTURE_DESC sampling{};
  CUtexObject texture;
  CUsurfObject surface;
  OK(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  // EXPECT kind=surface status=reclaimed count=1
  OK(cuSurfObjectCreate(&surface, &resource));
  OK(cuTexObjectDestroy(texture));
  FIX(cuSurfObjectDestroy(surface));
  OK(cuArrayDestroy(resource.res.array.hArray));
  OK(cuCtxDestroy(context));
}

int main() {
  OK(cudaFree(nullptr));
  const CUDA_RESOURCE_DESC resource = NewArray();
  const CUDA_TEXTURE_DESC sampling{};
  CUtexObject texture;
  CUsurfObject surface;
  // EXPECT kind=texture status=unreleased api=cuTexObjectCreate count=1
  OK(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  // EXPECT kind=surface status=unreleased api=cuSurfObjectCreate count=1
  OK(cuSurfObjectCreate(&surface, &resource));
  UseAnotherContext();
  FIX(cuTexObjectDestroy(texture));
  FIX(cuSurfObjectDestroy(surface));
  OK(cuArrayDestroy(resource.res.array.hArray));
}
