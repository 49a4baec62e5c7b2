// Stream-ordered memory and pools are forgotten; either free call may release either sort of memory.
// LINK: -lcuda
// CUDA: 11.4
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/scenarios/descriptors.h"
#include "tests/scenarios/scenario.h"

static void ThroughTheRuntime() {
  void* buffer;
  OK(cudaMallocAsync(&buffer, 64, nullptr));
  OK(cudaFree(buffer));
  OK(cudaMalloc(&buffer, 64));
  OK(cudaFreeAsync(buffer, nullptr));
  // EXPECT kind=async_memory status=unreleased api=cudaMallocAsync count=1 bytes=100
  OK(cudaMallocAsync(&buffer, 100, nullptr));
  FIX(cudaFreeAsync(buffer, nullptr));

  cudaMemPool_t pool;
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  // EXPECT kind=memory_pool status=unreleased api=cudaMemPoolCreate count=1
  OK(cudaMemPoolCreate(&pool, &properties));
  // EXPECT kind=async_memory status=unreleased api=cudaMallocFromPoolAsync count=1 bytes=200
  OK(cudaMallocFromPoolAsync(&buffer, 200, pool, nullptr));
  FIX(cudaFreeAsync(buffer, nullptr));
  FIX(cudaMemPoolDestroy(pool));
}

static void ThroughTheDriver() {
  CUdeviceptr buffer;
  // EXPECT kind=async_memory status=unreleased api=cuMemAllocAsync count=1 bytes=300
  OK(cuMemAllocAsync(&buffer, 300, nullptr));
  FIX(cuMemFreeAsync(buffer, nullptr));

  CUmemoryPool pool;
  const CUmemPoolProps properties = scenario::PoolProperties();
  // EXPECT kind=memory_pool status=unreleased api=cuMemPoolCreate count=1
  OK(cuMemPoolCreate(&pool, &properties));
  // EXPECT kind=async_memory status=unreleased api=cuMemAllocFromPoolAsync count=1 bytes=400
  OK(cuMemAllocFromPoolAsync(&buffer, 400, pool, nullptr));
  FIX(cuMemFree(buffer));
  FIX(cuMemPoolDestroy(pool));
}

int main() {
  ThroughTheRuntime();
  ThroughTheDriver();
  OK(cudaDeviceSynchronize());
}
