// The simulated runtime's calls that take no stream, each translated as the real runtime translates it.
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/fake_cuda/runtime/internals.h"

namespace libcudart_static_sim {

static CUDA_ARRAY3D_DESCRIPTOR Shape(const cudaChannelFormatDesc& channels, cudaExtent extent,
                                     unsigned flags) {
  CUarray_format format = CU_AD_FORMAT_FLOAT;
  if (channels.x == 8) format = CU_AD_FORMAT_UNSIGNED_INT8;
  if (channels.x == 16) format = CU_AD_FORMAT_HALF;
  const unsigned count = (channels.x + channels.y + channels.z + channels.w) / channels.x;
  return {extent.width, extent.height, extent.depth, format, count, flags};
}

extern "C" {

cudaError_t cudaMalloc(void** address, size_t bytes) {
  if (bytes != 0) return Call(k_cuMemAlloc, address, bytes);
  *address = nullptr;
  return Enter();
}

cudaError_t cudaMallocPitch(void** address, size_t* pitch, size_t width, size_t height) {
  return Call(k_cuMemAllocPitch, address, pitch, width, height, 4);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* block, cudaExtent extent) {
  *block = {nullptr, 0, extent.width, extent.height};
  return Call(k_cuMemAllocPitch, &block->ptr, &block->pitch, extent.width, extent.height * extent.depth, 4);
}

cudaError_t cudaMallocManaged(void** address, size_t bytes, unsigned flags) {
  return Call(k_cuMemAllocManaged, address, bytes, flags);
}

cudaError_t cudaFree(void* address) { return Call(k_cuMemFree, address); }
cudaError_t cudaMemGetInfo(size_t* free, size_t* total) { return Call(k_cuMemGetInfo, free, total); }
cudaError_t cudaDeviceSynchronize() { return Call(k_cuCtxSynchronize); }

cudaError_t cudaMallocHost(void** address, size_t bytes) { return Call(k_cuMemHostAlloc, address, bytes, 0); }
cudaError_t cudaHostAlloc(void** address, size_t bytes, unsigned flags) {
  return Call(k_cuMemHostAlloc, address, bytes, flags);
}
cudaError_t cudaFreeHost(void* address) { return Call(k_cuMemFreeHost, address); }
cudaError_t cudaHostRegister(void* address, size_t bytes, unsigned flags) {
  return Call(k_cuMemHostRegister, address, bytes, flags);
}
cudaError_t cudaHostUnregister(void* address) { return Call(k_cuMemHostUnregister, address); }

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return Call(k_cuDeviceGetDefaultMemPool, pool, device);
}
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return Call(k_cuMemPoolCreate, pool, properties);
}
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) { return Call(k_cuMemPoolDestroy, pool); }

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, size_t width,
                            size_t height, unsigned flags) {
  const CUDA_ARRAY3D_DESCRIPTOR shape = Shape(*channels, {width, height, 0}, flags);
  return Call(k_cuArray3DCreate, array, &shape);
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, cudaExtent extent,
                              unsigned flags) {
  const CUDA_ARRAY3D_DESCRIPTOR shape = Shape(*channels, extent, flags);
  return Call(k_cuArray3DCreate, array, &shape);
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* array, const cudaChannelFormatDesc* channels,
                                     cudaExtent extent, unsigned levels, unsigned flags) {
  const CUDA_ARRAY3D_DESCRIPTOR shape = Shape(*channels, extent, flags);
  return Call(k_cuMipmappedArrayCreate, array, &shape, levels);
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* level, cudaMipmappedArray_const_t array, unsigned index) {
  return Call(k_cuMipmappedArrayGetLevel, level, array, index);
}
cudaError_t cudaFreeArray(cudaArray_t array) {
  return array != nullptr ? Call(k_cuArrayDestroy, array) : Enter();
}
cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t array) {
  return array != nullptr ? Call(k_cuMipmappedArrayDestroy, array) : Enter();
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
  return Call(k_cuTexObjectCreate, texture, resource, sampling, view);
}
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return Call(k_cuTexObjectDestroy, texture);
}
cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource) {
  return Call(k_cuSurfObjectCreate, surface, resource);
}
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
  return Call(k_cuSurfObjectDestroy, surface);
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return Call(k_cuEventCreate, event, 0); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return Call(k_cuEventCreate, event, flags);
}
cudaError_t cudaEventDestroy(cudaEvent_t event) { return Call(k_cuEventDestroy, event); }

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return Call(k_cuStreamCreate, stream, 0); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return Call(k_cuStreamCreate, stream, flags);
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return Call(k_cuStreamCreateWithPriority, stream, flags, priority);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return Call(k_cuStreamDestroy, stream); }

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return Call(k_cuGraphCreate, graph, flags);
}
cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return Call(k_cuGraphClone, clone, graph);
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return Call(k_cuGraphDestroy, graph); }
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* exec, cudaGraph_t graph, unsigned long long flags) {
  return Call(k_cuGraphInstantiateWithFlags, exec, graph, flags);
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* exec, cudaGraph_t graph,
                                          unsigned long long flags) {
  return Call(k_cuGraphInstantiateWithFlags, exec, graph, flags);
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec) { return Call(k_cuGraphExecDestroy, exec); }

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* address) {
  return Call(k_cuIpcGetMemHandle, handle, address);
}
cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t* handle, cudaEvent_t event) {
  return Call(k_cuIpcGetEventHandle, handle, event);
}
cudaError_t cudaIpcCloseMemHandle(void* address) { return Call(k_cuIpcCloseMemHandle, address); }

// These two pass a structure by value, which Call cannot.
cudaError_t cudaIpcOpenMemHandle(void** address, cudaIpcMemHandle_t handle, unsigned flags) {
  if (const cudaError_t error = Enter()) return error;
  const auto open = reinterpret_cast<decltype(&cudaIpcOpenMemHandle)>(AddressOf(k_cuIpcOpenMemHandle));
  return SetLastError(open(address, handle, flags));
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t* event, cudaIpcEventHandle_t handle) {
  if (const cudaError_t error = Enter()) return error;
  const auto open = reinterpret_cast<decltype(&cudaIpcOpenEventHandle)>(AddressOf(k_cuIpcOpenEventHandle));
  return SetLastError(open(event, handle));
}

cudaError_t cudaGraphicsGLRegisterBuffer(cudaGraphicsResource** resource, unsigned buffer, unsigned flags) {
  return Call(k_cuGraphicsGLRegisterBuffer, resource, buffer, flags);
}
cudaError_t cudaGraphicsEGLRegisterImage(cudaGraphicsResource** resource, void* image, unsigned flags) {
  return Call(k_cuGraphicsEGLRegisterImage, resource, image, flags);
}
cudaError_t cudaGraphicsUnregisterResource(cudaGraphicsResource* resource) {
  return Call(k_cuGraphicsUnregisterResource, resource);
}
}

}  // namespace libcudart_static_sim
