// Declares the functions behind the simulated driver's entry points, by the file that defines them.
//
// A function may leave out trailing parameters of the real call that it has no use for.
#pragma once

#include "tests/fake_cuda/driver/objects.h"

namespace cudasim {

// CUgraphNodeParams for a child graph, which CUDA 12.0's headers lack.
struct ChildNodeParams {
  CUgraphNodeType type;
  int reserved[3];
  Handle graph;
  int moves;
};

// process.cc
CUresult Init(unsigned flags);
CUresult GetExportTable(const void** table, const CUuuid*);
CUresult GetErrorName(CUresult error, const char** name);
CUresult DeviceGetCount(int* count);
CUresult DeviceGet(int* device, int ordinal);
CUresult DeviceGetName(char* name, int size, int device);
CUresult DeviceGetUuid(CUuuid* id, int device);
CUresult DeviceTotalMem(size_t* bytes, int device);
CUresult DeviceGetAttribute(int* value, CUdevice_attribute attribute, int device);
CUresult DeviceGetPciBusId(char* id, int size, int device);
CUresult LaunchHostFunc(Handle, CUhostFn callback, void* data);

// contexts.cc
CUresult OwnerIn(Handle handle, Owner* owner);
CUresult CurrentOwner(Owner* owner);
Handle GreenContextOf(Handle context);
int PrimaryDevice(Handle context, bool* active);
CUresult CtxGetLimit(size_t* value, CUlimit limit);
CUresult CtxSetLimit(CUlimit limit, size_t value);
CUresult CtxCreate(Handle* context, unsigned, int device);
CUresult CtxCreateWithAffinity(Handle* context, void*, int, unsigned flags, int device);
CUresult CtxCreateWithParams(Handle* context, void*, unsigned flags, int device);
CUresult CtxDestroy(Handle context);
CUresult CtxAttach(Handle* context, unsigned);
CUresult CtxDetach(Handle context);
CUresult CtxPushCurrent(Handle context);
CUresult CtxPopCurrent(Handle* context);
CUresult CtxSetCurrent(Handle context);
CUresult CtxGetCurrent(Handle* context);
CUresult CtxGetDeviceOf(int* device, Handle context);
CUresult CtxGetDevice(int* device);
CUresult PrimaryCtxRetain(Handle* context, int device);
CUresult PrimaryCtxRelease(int device);
CUresult PrimaryCtxReset(int device);
CUresult PrimaryCtxGetState(int device, unsigned* flags, int* active);
CUresult DeviceGetDevResource(int device, void*, int);
CUresult DevResourceGenerateDesc(Handle* description, void* resources, unsigned);
CUresult DevSmResourceSplitByCount(void*, unsigned* groups, const void*, void*, unsigned, unsigned);
CUresult GreenCtxCreate(Handle* green, Handle, int device, unsigned);
CUresult CtxFromGreenCtx(Handle* context, Handle green);
CUresult GreenCtxDestroy(Handle green);

// memory.cc
CUresult MemAlloc(Handle* address, size_t bytes);
CUresult MemAllocPitch(Handle* address, size_t* pitch, size_t width, size_t height, unsigned);
CUresult MemFree(Handle address);
CUresult MemAllocManaged(Handle* address, size_t bytes, unsigned);
CUresult MemAllocHost(Handle* address, size_t bytes);
CUresult MemHostAlloc(Handle* address, size_t bytes, unsigned);
CUresult MemFreeHost(Handle address);
CUresult MemHostRegister(Handle address, size_t bytes, unsigned);
CUresult MemHostUnregister(Handle address);
CUresult MemGetInfo(size_t* free, size_t* total);
CUresult MemGetAddressRange(Handle* base, size_t* bytes, Handle address);
CUresult MemAllocFromPoolAsync(Handle* address, size_t bytes, Handle pool, Handle stream);
CUresult MemAllocAsync(Handle* address, size_t bytes, Handle stream);
CUresult MemFreeAsync(Handle address, Handle stream);
CUresult DeviceGetDefaultMemPool(Handle* pool, int device);
CUresult MemPoolCreate(Handle* pool, const CUmemPoolProps* properties);
CUresult MemPoolDestroy(Handle handle);
CUresult MemPoolSetAttribute(Handle handle, CUmemPool_attribute attribute, const uint64_t* value);
CUresult MemPoolGetAttribute(Handle handle, CUmemPool_attribute attribute, uint64_t* value);
CUresult MemPoolTrimTo(Handle handle, size_t bytes);
CUresult DeviceGetGraphMemAttribute(int device, CUgraphMem_attribute attribute, uint64_t* value);
CUresult AllocateFromPool(Handle* address, Handle handle, size_t bytes);
void ReturnToPool(const Object& memory);
// At each synchronisation, pools give back what they keep beyond their thresholds.
void ReleasePoolsSpare();
CUresult Array3dCreate(Handle* array, const CUDA_ARRAY3D_DESCRIPTOR* shape);
CUresult ArrayCreate(Handle* array, const CUDA_ARRAY_DESCRIPTOR* flat);
CUresult MipmappedArrayCreate(Handle* array, const CUDA_ARRAY3D_DESCRIPTOR* shape, unsigned levels);
CUresult MipmappedArrayGetLevel(Handle* level, Handle array, unsigned index);
CUresult ArrayDestroy(Handle array);
CUresult MipmappedArrayDestroy(Handle array);
CUresult RefuseNarrowCall();

// virtual_memory.cc
CUresult MemGetAllocationGranularity(size_t* bytes, const void*, int);
CUresult MemCreate(Handle* physical, size_t bytes, const CUmemAllocationProp* properties, uint64_t);
CUresult MemRelease(Handle physical);
CUresult MemRetainAllocationHandle(Handle* physical, Handle address);
CUresult MemAddressReserve(Handle* address, size_t bytes, size_t, Handle, uint64_t);
CUresult MemAddressFree(Handle address, size_t bytes);
CUresult MemMap(Handle address, size_t bytes, size_t offset, Handle physical, uint64_t);
CUresult MemUnmap(Handle address, size_t bytes);
CUresult MemSetAccess(Handle address, size_t bytes, const void*, size_t);

// sharing.cc
CUresult IpcGetMemHandle(CUipcMemHandle* out, Handle address);
CUresult IpcOpenMemHandle(Handle* address, CUipcMemHandle opaque, unsigned);
CUresult IpcCloseMemHandle(Handle address);
CUresult IpcGetEventHandle(CUipcEventHandle* out, Handle event);
CUresult IpcOpenEventHandle(Handle* event, CUipcEventHandle opaque);
CUresult MemExportToShareableHandle(int* file, Handle physical, int, uint64_t);
CUresult MemImportFromShareableHandle(Handle* physical, intptr_t file, int);
CUresult MemPoolExportToShareableHandle(int* file, Handle pool, int, uint64_t);
CUresult MemPoolImportFromShareableHandle(Handle* pool, intptr_t file, int, uint64_t);
CUresult MemPoolExportPointer(CUmemPoolPtrExportData* out, Handle address);
CUresult MemPoolImportPointer(Handle* address, Handle pool, CUmemPoolPtrExportData* opaque);
CUresult ImportExternalMemory(Handle* memory, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC* source);
CUresult ExternalMemoryGetMappedBuffer(Handle* address, Handle memory,
                                       const CUDA_EXTERNAL_MEMORY_BUFFER_DESC* buffer);
CUresult ExternalMemoryGetMappedMipmappedArray(Handle* array, Handle memory,
                                               const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC* layout);
CUresult ImportExternalSemaphore(Handle* semaphore, const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC* source);
CUresult DestroyExternalMemory(Handle memory);
CUresult DestroyExternalSemaphore(Handle semaphore);
CUresult GraphicsRegister(Handle* resource);
CUresult GraphicsUnregisterResource(Handle resource);

// handles.cc
CUresult NewInContext(Handle* handle, Kind kind, size_t bytes = 0);
CUresult EventCreate(Handle* event);
CUresult EventDestroy(Handle event);
CUresult ModuleLoadData(Handle* module, const void* image);
CUresult ModuleLoad(Handle* module, const char* path);
CUresult ModuleUnload(Handle module);
CUresult LinkCreate(unsigned count, void* options, void* values, void** linker);
CUresult LinkDestroy(void* linker);
CUresult LibraryLoadData(Handle* library, const void* image);
CUresult LibraryLoadFromFile(Handle* library, const char* path);
CUresult LibraryUnload(Handle library);
CUresult LibraryGetModule(Handle* module, Handle library);
CUresult TexObjectCreate(Handle* texture);
CUresult TexObjectDestroy(Handle texture);
CUresult SurfObjectCreate(Handle* surface);
CUresult SurfObjectDestroy(Handle surface);
CUresult SimulateWork();

// streams.cc
CUresult StreamOwner(Handle stream, Owner* owner);
Handle CapturingGraph(Handle stream);
CUresult StreamCreate(Handle* stream);
CUresult GreenCtxStreamCreate(Handle* stream, Handle green);
CUresult StreamDestroy(Handle stream);
CUresult StreamGetCtx(Handle stream, Handle* context);
CUresult StreamGetCtxAndGreenCtx(Handle stream, Handle* context, Handle* green);
CUresult StreamSynchronize(Handle stream);
CUresult CtxSynchronize();
CUresult StreamBeginCapture(Handle stream);
CUresult StreamBeginCaptureToGraph(Handle stream, Handle graph);
CUresult StreamEndCapture(Handle stream, Handle* graph);
CUresult StreamIsCapturing(Handle stream, CUstreamCaptureStatus* status);

// graphs.cc
CUresult NewGraph(Handle* graph, Kind kind);
CUresult AddAllocNode(Handle* node, Handle graph, int device, size_t bytes, Handle* address);
void FreeGraphMemory(Handle address);
CUresult GraphCreate(Handle* graph);
CUresult GraphClone(Handle* clone, Handle original);
CUresult GraphDestroy(Handle graph);
CUresult GraphAddEmptyNode(Handle* node, Handle graph);
CUresult GraphAddChildGraphNode(Handle* node, Handle graph, const void*, size_t, Handle child);
CUresult GraphAddNode(Handle* node, Handle graph, const void*, size_t, const ChildNodeParams* params);
CUresult GraphAddNodeWithEdges(Handle* node, Handle graph, const void*, const void*, size_t,
                               const ChildNodeParams* params);
CUresult GraphAddMemAllocNode(Handle* node, Handle graph, const void*, size_t,
                              CUDA_MEM_ALLOC_NODE_PARAMS* params);
CUresult GraphAddMemFreeNode(Handle* node, Handle graph, const void*, size_t, Handle address);
CUresult GraphGetNodes(Handle graph, Handle* out, size_t* count);
CUresult GraphNodeGetType(Handle node, CUgraphNodeType* type);
CUresult GraphMemAllocNodeGetParams(Handle handle, CUDA_MEM_ALLOC_NODE_PARAMS* params);
CUresult GraphMemFreeNodeGetParams(Handle handle, Handle* address);
CUresult GraphChildGraphNodeGetGraph(Handle handle, Handle* child);
CUresult GraphInstantiateWithFlags(Handle* exec, Handle graph, uint64_t flags);
CUresult GraphInstantiate(Handle* exec, Handle graph);
CUresult GraphInstantiateWithParams(Handle* exec, Handle graph, CUDA_GRAPH_INSTANTIATE_PARAMS* params);
CUresult GraphExecDestroy(Handle exec);
CUresult GraphLaunch(Handle handle, Handle stream);

}  // namespace cudasim
