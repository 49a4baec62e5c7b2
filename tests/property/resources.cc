// The recipes: each makes something in the current context and says how to release it.
#include "tests/property/resources.h"

#include <atomic>

#include "tests/scenarios/descriptors.h"
#include "tests/scenarios/scenario.h"
#include "tests/sim/prototypes.h"

// Makes `handle` of type `Type` with `create`, and binds `release` to it.
#define SIMPLE(ends_with_context, Type, create, arguments, release)                  \
  Recipe {                                                                           \
#create, ends_with_context, []([[maybe_unused]] size_t size, Releases& releases) { \
      Type handle{};                                                                 \
      const CUresult result = create arguments;                                      \
      releases = {{#release, [handle] { return release(handle); }}};                 \
      return result;                                                                 \
    } \
  }

namespace property {
namespace {

using scenario::kChunk;

template <typename Value>
const Value* Address(const Value& temporary) {
  return &temporary;
}

// The simulated driver never touches registered memory, so any unused address will do.
void* FreshHostAddress() {
  static std::atomic<uintptr_t> next = uintptr_t{1} << 40;
  return reinterpret_cast<void*>(next += 1 << 20);
}

CUresult MakeAsyncMemory(size_t size, Releases& releases) {
  CUdeviceptr address = 0;
  const CUresult result = cuMemAllocAsync(&address, size, nullptr);
  releases = {{"cuMemFreeAsync", [address] { return cuMemFreeAsync(address, nullptr); }}};
  return result;
}

CUresult MakeGraphMemory(size_t size, Releases& releases) {
  CUgraph graph;
  if (const CUresult failure = cuGraphCreate(&graph, 0)) return failure;
  CUgraphNode node;
  CUgraphExec exec;
  CUDA_MEM_ALLOC_NODE_PARAMS memory = scenario::AllocationNode(size);
  OK(cuGraphAddMemAllocNode(&node, graph, nullptr, 0, &memory));
  OK(cuGraphInstantiateWithFlags(&exec, graph, 0));
  OK(cuGraphLaunch(exec, nullptr));
  releases = {{"cuMemFree", [address = memory.dptr] { return cuMemFree(address); }},
              {"cuGraphExecDestroy", [exec] { return cuGraphExecDestroy(exec); }},
              {"cuGraphDestroy", [graph] { return cuGraphDestroy(graph); }}};
  return CUDA_SUCCESS;
}

// Odd sizes also retain the handle once more, and release it only after the unmap.
CUresult MakeMapping(size_t size, Releases& releases) {
  CUdeviceptr range;
  if (const CUresult failure = cuMemAddressReserve(&range, kChunk, 0, 0, 0)) return failure;
  CUmemGenericAllocationHandle handle;
  OK(cuMemCreate(&handle, kChunk, Address(scenario::ChunkProperties()), 0));
  OK(cuMemMap(range, kChunk, 0, handle, 0));
  const Call release = {"cuMemRelease", [handle] { return cuMemRelease(handle); }};
  releases = {{"cuMemAddressFree", [range] { return cuMemAddressFree(range, kChunk); }},
              {"cuMemUnmap", [range] { return cuMemUnmap(range, kChunk); }},
              release};
  if (size % 2 == 1) {
    OK(cuMemRetainAllocationHandle(&handle, reinterpret_cast<void*>(range)));
    releases.insert(releases.begin(), release);
  }
  return CUDA_SUCCESS;
}

const CUDA_RESOURCE_DESC kResource = scenario::ArrayResource(nullptr);
const CUDA_TEXTURE_DESC kSampling{};

const Recipe kRecipes[] = {
    SIMPLE(true, CUdeviceptr, cuMemAlloc, (&handle, size), cuMemFree),
    SIMPLE(true, CUdeviceptr, cuMemAllocManaged, (&handle, size, CU_MEM_ATTACH_GLOBAL), cuMemFree),
    SIMPLE(true, void*, cuMemHostAlloc, (&handle, size, 0), cuMemFreeHost),
    SIMPLE(true, void*, cuMemHostRegister, (handle = FreshHostAddress(), size, 0), cuMemHostUnregister),
    SIMPLE(true, CUarray, cuArray3DCreate, (&handle, Address(scenario::FloatArray(size, 2))), cuArrayDestroy),
    SIMPLE(true, CUstream, cuStreamCreate, (&handle, 0), cuStreamDestroy),
    SIMPLE(true, CUevent, cuEventCreate, (&handle, 0), cuEventDestroy),
    SIMPLE(true, CUmodule, cuModuleLoadData, (&handle, "code"), cuModuleUnload),
    SIMPLE(true, CUtexObject, cuTexObjectCreate, (&handle, &kResource, &kSampling, nullptr),
           cuTexObjectDestroy),
    SIMPLE(true, CUsurfObject, cuSurfObjectCreate, (&handle, &kResource), cuSurfObjectDestroy),
    SIMPLE(true, CUgraphicsResource, cuGraphicsGLRegisterBuffer, (&handle, 1, 0),
           cuGraphicsUnregisterResource),
    SIMPLE(false, CUmemoryPool, cuMemPoolCreate, (&handle, Address(scenario::PoolProperties())),
           cuMemPoolDestroy),
    SIMPLE(false, CUlibrary, cuLibraryLoadData, (&handle, "code", nullptr, nullptr, 0, nullptr, nullptr, 0),
           cuLibraryUnload),
    {"cuMemAllocAsync", false, MakeAsyncMemory},
    {"cuGraphCreate", false, MakeGraphMemory},
    {"cuMemAddressReserve", false, MakeMapping},
};

}  // namespace

std::span<const Recipe> Recipes() { return kRecipes; }

}  // namespace property
