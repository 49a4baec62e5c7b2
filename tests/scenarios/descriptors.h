// The descriptors that several scenarios pass to the driver, all for device 0.
#pragma once

#include <cuda.h>

namespace scenario {

// A multiple of the virtual memory granularity of every current GPU.
inline constexpr size_t kChunk = 2 << 20;

inline CUmemAllocationProp ChunkProperties(CUmemAllocationHandleType sharing = CU_MEM_HANDLE_TYPE_NONE) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.requestedHandleTypes = sharing;
  return properties;
}

inline CUmemPoolProps PoolProperties(CUmemAllocationHandleType sharing = CU_MEM_HANDLE_TYPE_NONE) {
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.handleTypes = sharing;
  return properties;
}

inline CUDA_MEM_ALLOC_NODE_PARAMS AllocationNode(size_t bytes) {
  CUDA_MEM_ALLOC_NODE_PARAMS node{};
  node.poolProps = PoolProperties();
  node.bytesize = bytes;
  return node;
}

inline CUDA_ARRAY3D_DESCRIPTOR FloatArray(size_t width, size_t height, size_t depth = 0, unsigned flags = 0) {
  return {width, height, depth, CU_AD_FORMAT_FLOAT, 1, flags};
}

inline CUDA_RESOURCE_DESC ArrayResource(CUarray array) {
  CUDA_RESOURCE_DESC resource{};
  resource.resType = CU_RESOURCE_TYPE_ARRAY;
  resource.res.array.hArray = array;
  return resource;
}

}  // namespace scenario
