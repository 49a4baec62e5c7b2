// Simulates the pools behind stream-ordered and graph memory, which keep what is freed.
#include <algorithm>
#include <map>

#include "tests/fake_cuda/driver/calls.h"
#include "tests/fake_cuda/driver/process.h"
#include "tests/fake_cuda/private_table.h"

namespace cudasim {
namespace {

constexpr uint64_t kChunk = 32 << 20;

struct Pool {
  // Reserves whole chunks for what is in use, and keeps up to `spare` in all of what it has.
  void UpdateReservation(uint64_t spare) {
    const uint64_t wanted = std::max(RoundUp(used, kChunk), RoundUp(std::min(reserved, spare), kChunk));
    Memory(device).used_by_process += wanted - reserved;
    reserved = wanted;
  }

  int device = 0;
  uint64_t used = 0;
  uint64_t reserved = 0;
  uint64_t threshold = 0;
  bool destroyed = false;
};

Handle default_pools[kDeviceCount];
Pool graph_pools[kDeviceCount] = {{.device = 0}, {.device = 1}};
// By a number that, unlike a handle, is not used again while a destroyed pool still has allocations.
auto& pools = *new std::map<uint32_t, Pool>;
uint32_t last_number = 0;

Pool* PoolOf(Handle handle) {
  Object* object = Find(handle);
  if (object == nullptr || (object->kind != Kind::kMemoryPool && object->kind != Kind::kInternal))
    return nullptr;
  if (object->pool == 0) pools[object->pool = ++last_number].device = object->device;
  return &pools.at(object->pool);
}

}  // namespace

CUresult AllocateFromPool(Handle* address, Handle handle, size_t bytes) {
  Pool* pool = PoolOf(handle);
  if (pool == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (bytes > FreeBytes(pool->device) + pool->reserved - pool->used) return CUDA_ERROR_OUT_OF_MEMORY;
  CUDASIM_TRY(NewAddress(address, Kind::kAsyncMemory, {.device = pool->device}, bytes));
  Find(*address)->pool = Find(handle)->pool;
  pool->used += bytes;
  pool->UpdateReservation(UINT64_MAX);
  return CUDA_SUCCESS;
}

void ReturnToPool(const Object& memory) {
  Pool& pool = pools.at(memory.pool);
  pool.used -= memory.bytes;
  if (pool.destroyed) pool.UpdateReservation(0);
  if (pool.destroyed && pool.used == 0) pools.erase(memory.pool);
}

void ChargeGraphPool(int device, int64_t bytes) {
  graph_pools[device].used += bytes;
  graph_pools[device].UpdateReservation(UINT64_MAX);
}

void ReleasePoolsSpare() {
  for (auto& [number, pool] : pools) pool.UpdateReservation(pool.threshold);
}

CUresult DeviceGetDefaultMemPool(Handle* pool, int device) {
  if (!IsDevice(device)) return CUDA_ERROR_INVALID_DEVICE;
  Handle& made = default_pools[device];
  if (made == 0) CUDASIM_TRY(NewHandle(&made, Kind::kInternal, {.device = device}));
  *pool = made;
  return CUDA_SUCCESS;
}

CUresult MemPoolCreate(Handle* pool, const CUmemPoolProps* properties) {
  if (properties == nullptr || !IsDevice(properties->location.id)) return CUDA_ERROR_INVALID_VALUE;
  return NewHandle(pool, Kind::kMemoryPool, {.device = properties->location.id});
}

CUresult MemPoolDestroy(Handle handle) {
  if (Find(handle, Kind::kMemoryPool) == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  Pool& pool = *PoolOf(handle);
  pool.destroyed = true;
  pool.UpdateReservation(pool.threshold = 0);
  if (pool.used == 0) pools.erase(Find(handle)->pool);
  return Destroy(handle, Kind::kMemoryPool);
}

CUresult MemPoolSetAttribute(Handle handle, CUmemPool_attribute attribute, const uint64_t* value) {
  Pool* pool = PoolOf(handle);
  if (pool == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) pool->threshold = *value;
  return CUDA_SUCCESS;
}

CUresult MemPoolGetAttribute(Handle handle, CUmemPool_attribute attribute, uint64_t* value) {
  const Pool* pool = PoolOf(handle);
  if (pool == nullptr) Crash("a pool was used after its destruction");
  if (attribute != CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT && attribute != CU_MEMPOOL_ATTR_USED_MEM_CURRENT)
    return CUDA_ERROR_INVALID_VALUE;
  *value = attribute == CU_MEMPOOL_ATTR_USED_MEM_CURRENT ? pool->used : pool->reserved;
  return CUDA_SUCCESS;
}

CUresult MemPoolTrimTo(Handle handle, size_t bytes) {
  Pool* pool = PoolOf(handle);
  if (pool == nullptr) return CUDA_ERROR_INVALID_VALUE;
  pool->UpdateReservation(bytes);
  return CUDA_SUCCESS;
}

CUresult DeviceGetGraphMemAttribute(int device, CUgraphMem_attribute attribute, uint64_t* value) {
  if (!IsDevice(device)) return CUDA_ERROR_INVALID_DEVICE;
  if (attribute != CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT) return CUDA_ERROR_INVALID_VALUE;
  *value = graph_pools[device].reserved;
  return CUDA_SUCCESS;
}

}  // namespace cudasim
