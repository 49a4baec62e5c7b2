// Simulates device, managed, pinned, registered and stream-ordered memory, and arrays.
#include <algorithm>
#include <cstdlib>

#include "tests/fake_cuda/driver/calls.h"
#include "tests/fake_cuda/driver/process.h"
#include "tests/fake_cuda/private_table.h"

namespace cudasim {
namespace {

constexpr size_t kPitchAlignment = 512;

// Programs write to managed and pinned memory, so it is real.
CUresult NewHostMemory(Handle* address, Kind kind, size_t bytes) {
  Owner owner;
  CUDASIM_TRY(CurrentOwner(&owner));
  if (address == nullptr || bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  if (bytes > Memory(owner.device).total) return CUDA_ERROR_OUT_OF_MEMORY;
  const auto block = reinterpret_cast<Handle>(std::malloc(bytes));
  if (block == 0) return CUDA_ERROR_OUT_OF_MEMORY;
  AddAt(block, kind, owner, bytes);
  *address = block;
  return CUDA_SUCCESS;
}

CUresult FreeAnyDeviceMemory(Handle address) {
  if (address == 0) return CUDA_SUCCESS;
  const Object* object = Find(address);
  if (object == nullptr || object->has_own_release) return CUDA_ERROR_INVALID_VALUE;
  switch (object->kind) {
    case Kind::kGraphMemory:
      FreeGraphMemory(address);
      return CUDA_SUCCESS;
    case Kind::kAsyncMemory:
      ReturnToPool(*object);
      [[fallthrough]];
    case Kind::kDeviceMemory:
    case Kind::kManagedMemory:
    case Kind::kIpcMemory:
      Remove(address);
      return CUDA_SUCCESS;
    default:
      return CUDA_ERROR_INVALID_VALUE;
  }
}

size_t ChannelBytes(CUarray_format format) {
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
      return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
      return 2;
    default:
      return 4;
  }
}

size_t LevelBytes(const CUDA_ARRAY3D_DESCRIPTOR& shape, unsigned level) {
  const auto at_level = [level](size_t extent) { return std::max<size_t>(extent >> level, 1); };
  const bool layered = (shape.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP)) != 0;
  return at_level(shape.Width) * at_level(shape.Height) * (layered ? shape.Depth : at_level(shape.Depth)) *
         shape.NumChannels * ChannelBytes(shape.Format);
}

CUresult DestroyArray(Handle array, bool mipmapped) {
  const Object* object = Find(array, Kind::kArray);
  if (object == nullptr || object->has_own_release != mipmapped) return CUDA_ERROR_INVALID_HANDLE;
  return Destroy(array, Kind::kArray);
}

}  // namespace

CUresult MemAlloc(Handle* address, size_t bytes) {
  Owner owner;
  CUDASIM_TRY(CurrentOwner(&owner));
  return NewAddress(address, Kind::kDeviceMemory, owner, bytes);
}

CUresult MemAllocPitch(Handle* address, size_t* pitch, size_t width, size_t height, unsigned) {
  *pitch = (width + kPitchAlignment - 1) / kPitchAlignment * kPitchAlignment;
  return MemAlloc(address, *pitch * height);
}

CUresult MemFree(Handle address) {
  Owner owner;
  CUDASIM_TRY(CurrentOwner(&owner));
  return FreeAnyDeviceMemory(address);
}

CUresult MemAllocManaged(Handle* address, size_t bytes, unsigned) {
  return NewHostMemory(address, Kind::kManagedMemory, bytes);
}

CUresult MemAllocHost(Handle* address, size_t bytes) {
  return NewHostMemory(address, Kind::kPinnedMemory, bytes);
}

CUresult MemHostAlloc(Handle* address, size_t bytes, unsigned) { return MemAllocHost(address, bytes); }

CUresult MemFreeHost(Handle address) {
  const bool freed = address == 0 || Destroy(address, Kind::kPinnedMemory) == CUDA_SUCCESS;
  return freed ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult MemHostRegister(Handle address, size_t bytes, unsigned) {
  Owner owner;
  CUDASIM_TRY(CurrentOwner(&owner));
  if (address == 0 || bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  if (OverlapsHostMemory(address, bytes)) return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
  AddAt(address, Kind::kRegisteredMemory, owner, bytes);
  return CUDA_SUCCESS;
}

CUresult MemHostUnregister(Handle address) {
  const bool known = Destroy(address, Kind::kRegisteredMemory) == CUDA_SUCCESS;
  return known ? CUDA_SUCCESS : CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
}

CUresult MemGetInfo(size_t* free, size_t* total) {
  Owner owner;
  CUDASIM_TRY(CurrentOwner(&owner));
  *free = FreeBytes(owner.device);
  *total = Memory(owner.device).total;
  return CUDA_SUCCESS;
}

CUresult MemGetAddressRange(Handle* base, size_t* bytes, Handle address) {
  Owner owner;
  CUDASIM_TRY(CurrentOwner(&owner));
  Handle start = 0;
  const Object* object = FindContaining(address, &start);
  if (object == nullptr || object->kind > Kind::kIpcMemory) return CUDA_ERROR_NOT_FOUND;
  if (base != nullptr) *base = start;
  if (bytes != nullptr) *bytes = object->bytes;
  return CUDA_SUCCESS;
}

CUresult MemAllocFromPoolAsync(Handle* address, size_t bytes, Handle pool, Handle stream) {
  Owner owner;
  CUDASIM_TRY(StreamOwner(stream, &owner));
  const Object* source = Find(pool);
  if (source == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const int device = source->device;
  if (const Handle graph = CapturingGraph(stream))
    return AddAllocNode(nullptr, graph, device, bytes, address);
  return AllocateFromPool(address, pool, bytes);
}

CUresult MemAllocAsync(Handle* address, size_t bytes, Handle stream) {
  Owner owner;
  CUDASIM_TRY(StreamOwner(stream, &owner));
  Handle pool = 0;
  CUDASIM_TRY(DeviceGetDefaultMemPool(&pool, owner.device));
  return MemAllocFromPoolAsync(address, bytes, pool, stream);
}

CUresult MemFreeAsync(Handle address, Handle stream) {
  Owner owner;
  CUDASIM_TRY(StreamOwner(stream, &owner));
  if (const Handle graph = CapturingGraph(stream)) {
    return GraphAddMemFreeNode(nullptr, graph, nullptr, 0, address);
  }
  return FreeAnyDeviceMemory(address);
}

CUresult Array3dCreate(Handle* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  if (shape == nullptr || shape->Width == 0) return CUDA_ERROR_INVALID_VALUE;
  return NewInContext(array, Kind::kArray, LevelBytes(*shape, 0));
}

CUresult ArrayCreate(Handle* array, const CUDA_ARRAY_DESCRIPTOR* flat) {
  if (flat == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_ARRAY3D_DESCRIPTOR shape{flat->Width, flat->Height, 0, flat->Format, flat->NumChannels, 0};
  return Array3dCreate(array, &shape);
}

CUresult MipmappedArrayCreate(Handle* array, const CUDA_ARRAY3D_DESCRIPTOR* shape, unsigned levels) {
  if (shape == nullptr || shape->Width == 0) return CUDA_ERROR_INVALID_VALUE;
  size_t bytes = 0;
  for (unsigned level = 0; level < levels; ++level) bytes += LevelBytes(*shape, level);
  CUDASIM_TRY(NewInContext(array, Kind::kArray, bytes));
  Find(*array)->has_own_release = true;
  return CUDA_SUCCESS;
}

// A level belongs to its array: its value is inside the array's own handle, and no call releases it.
CUresult MipmappedArrayGetLevel(Handle* level, Handle array, unsigned index) {
  if (Find(array, Kind::kArray) == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  *level = array + 1 + index;
  return CUDA_SUCCESS;
}

CUresult ArrayDestroy(Handle array) { return DestroyArray(array, false); }
CUresult MipmappedArrayDestroy(Handle array) { return DestroyArray(array, true); }

// The entry points from before CUDA 3.2 take 32-bit addresses, and refuse every context made since.
CUresult RefuseNarrowCall() { return CUDA_ERROR_INVALID_CONTEXT; }

}  // namespace cudasim
