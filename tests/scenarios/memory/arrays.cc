// Arrays are forgotten through each call that makes one; a mipmap's levels are not arrays of their own.
// LINK: -lcuda
// CUDA: 10.0
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/scenarios/descriptors.h"
#include "tests/scenarios/scenario.h"

static void ThroughTheRuntime() {
  const cudaChannelFormatDesc floats = cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindFloat);
  const cudaChannelFormatDesc pixels = cudaCreateChannelDesc(8, 8, 8, 8, cudaChannelFormatKindUnsigned);
  cudaArray_t array;
  // EXPECT kind=array status=unreleased api=cudaMallocArray count=1 bytes=16384
  OK(cudaMallocArray(&array, &floats, 64, 64, 0));
  FIX(cudaFreeArray(array));
  // EXPECT kind=array status=unreleased api=cudaMalloc3DArray count=1 bytes=32768
  OK(cudaMalloc3DArray(&array, &pixels, {64, 64, 2}, 0));
  FIX(cudaFreeArray(array));

  cudaMipmappedArray_t mipmap;
  // EXPECT kind=array status=unreleased api=cudaMallocMipmappedArray count=1 bytes=21504
  OK(cudaMallocMipmappedArray(&mipmap, &floats, {64, 64, 0}, 3, 0));
  OK(cudaGetMipmappedArrayLevel(&array, mipmap, 1));
  FIX(cudaFreeMipmappedArray(mipmap));
}

static void ThroughTheDriver() {
  CUarray array;
  const CUDA_ARRAY_DESCRIPTOR line{1024, 0, CU_AD_FORMAT_HALF, 2};
  // EXPECT kind=array status=unreleased api=cuArrayCreate count=1 bytes=4096
  OK(cuArrayCreate(&array, &line));
  FIX(cuArrayDestroy(array));

  const CUDA_ARRAY3D_DESCRIPTOR layers = scenario::FloatArray(64, 64, 4, CUDA_ARRAY3D_LAYERED);
  // EXPECT kind=array status=unreleased api=cuArray3DCreate count=1 bytes=65536
  OK(cuArray3DCreate(&array, &layers));
  FIX(cuArrayDestroy(array));

  // The number of layers stays the same at each level.
  CUmipmappedArray mipmap;
  // EXPECT kind=array status=unreleased api=cuMipmappedArrayCreate count=1 bytes=81920
  OK(cuMipmappedArrayCreate(&mipmap, &layers, 2));
  OK(cuMipmappedArrayGetLevel(&array, mipmap, 0));
  FIX(cuMipmappedArrayDestroy(mipmap));
}

int main() {
  ThroughTheRuntime();
  ThroughTheDriver();
}
