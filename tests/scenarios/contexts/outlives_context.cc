// Destroying a context takes back most of what was made in it, but not all.
// LINK: -lcuda
// CUDA: 11.4
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/descriptors.h"
#include "tests/scenarios/device_code.h"
#include "tests/scenarios/scenario.h"

using scenario::kChunk;

alignas(4096) static char block[4096];

static void MakeWhatTheContextTakes() {
  CUdeviceptr buffer;
  // EXPECT kind=device_memory status=reclaimed count=1 bytes=100
  OK(cuMemAlloc(&buffer, 100));
  FIX(cuMemFree(buffer));
  // EXPECT kind=managed_memory status=reclaimed count=1 bytes=200
  OK(cuMemAllocManaged(&buffer, 200, CU_MEM_ATTACH_GLOBAL));
  FIX(cuMemFree(buffer));
  void* host;
  // EXPECT kind=pinned_memory status=reclaimed count=1 bytes=300
  OK(cuMemHostAlloc(&host, 300, CU_MEMHOSTALLOC_PORTABLE));
  FIX(cuMemFreeHost(host));
  // EXPECT kind=registered_memory status=reclaimed count=1 bytes=4096
  OK(cuMemHostRegister(block, sizeof block, 0));
  FIX(cuMemHostUnregister(block));
  CUstream stream;
  // EXPECT kind=stream status=reclaimed count=1
  OK(cuStreamCreate(&stream, 0));
  FIX(cuStreamDestroy(stream));
  CUmodule module;
  // EXPECT kind=module status=reclaimed count=1
  OK(cuModuleLoadData(&module, scenario::kPtx));
  FIX(cuModuleUnload(module));
  CUarray array;
  const CUDA_ARRAY3D_DESCRIPTOR shape = scenario::FloatArray(64, 64);
  // EXPECT kind=array status=reclaimed count=1
  OK(cuArray3DCreate(&array, &shape));
  FIX(cuArrayDestroy(array));
}

int main() {
  OK(cudaFree(nullptr));
  CUcontext context;
  OK(cuCtxCreate_v2(&context, 0, 0));
  MakeWhatTheContextTakes();

  CUdeviceptr buffer, range;
  CUgraph graph;
  CUgraphExec exec;
  CUmemoryPool pool;
  CUmemGenericAllocationHandle handle;
  const CUmemPoolProps pool_properties = scenario::PoolProperties();
  const CUmemAllocationProp properties = scenario::ChunkProperties();
  // EXPECT kind=async_memory status=unreleased count=1
  OK(cuMemAllocAsync(&buffer, 100, nullptr));
  // EXPECT kind=graph status=unreleased count=1
  OK(cuGraphCreate(&graph, 0));
  // EXPECT kind=graph_exec status=unreleased count=1
  OK(cuGraphInstantiateWithFlags(&exec, graph, 0));
  // EXPECT kind=memory_pool status=unreleased count=1
  OK(cuMemPoolCreate(&pool, &pool_properties));
  // EXPECT kind=vmm_handle status=unreleased count=1 bytes=2097152
  OK(cuMemCreate(&handle, kChunk, &properties, 0));
  // EXPECT kind=vmm_range status=unreleased count=1 bytes=0
  OK(cuMemAddressReserve(&range, kChunk, 0, 0, 0));
  OK(cuCtxSynchronize());
  OK(cuCtxDestroy(context));

  FIX(cuMemFree(buffer));
  FIX(cuGraphExecDestroy(exec));
  FIX(cuGraphDestroy(graph));
  FIX(cuMemPoolDestroy(pool));
  FIX(cuMemRelease(handle));
  FIX(cuMemAddressFree(range, kChunk));
}
