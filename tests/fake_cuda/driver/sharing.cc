// Simulates what crosses a process or API boundary: IPC, exported handles, external and graphics objects.
#include <linux/memfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "tests/fake_cuda/driver/calls.h"
#include "tests/fake_cuda/driver/process.h"

namespace cudasim {
namespace {

// Simulated device memory has no contents, so describing it is all that sharing takes.
struct Description {
  pid_t exporter;
  int device;
  Handle handle;
  size_t bytes;
};

// The exporter's address of each piece of IPC memory, by its address here.
auto& opened = *new std::map<Handle, Description>;

CUresult Describe(void* out, Handle handle, Kind kind) {
  const Object* object = Find(handle, kind);
  if (object == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const Description description{getpid(), object->device, handle, object->bytes};
  std::memcpy(out, &description, sizeof description);
  return CUDA_SUCCESS;
}

CUresult ReadExported(const void* opaque, Description* description) {
  std::memcpy(description, opaque, sizeof *description);
  if (description->exporter <= 0 || !IsDevice(description->device)) return CUDA_ERROR_INVALID_VALUE;
  return description->exporter != getpid() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult ExportAsFile(int* file, Handle handle, Kind kind) {
  Description description{};
  CUDASIM_TRY(Describe(&description, handle, kind));
  *file = static_cast<int>(syscall(SYS_memfd_create, "cudasim", MFD_CLOEXEC));
  const bool written = write(*file, &description, sizeof description) == sizeof description;
  return written ? CUDA_SUCCESS : CUDA_ERROR_OPERATING_SYSTEM;
}

CUresult ImportFromFile(Handle* handle, intptr_t file, Kind kind) {
  Description description{};
  const bool read = pread(static_cast<int>(file), &description, sizeof description, 0) == sizeof description;
  if (!read || !IsDevice(description.device)) return CUDA_ERROR_INVALID_VALUE;
  return NewHandle(handle, kind, {.device = description.device}, description.bytes);
}

// A successful import takes the descriptor over.
CUresult ImportExternal(Handle* handle, Kind kind, int file) {
  CUDASIM_TRY(NewInContext(handle, kind));
  close(file);
  return CUDA_SUCCESS;
}

}  // namespace

CUresult IpcGetMemHandle(CUipcMemHandle* out, Handle address) {
  return Describe(out, address, Kind::kDeviceMemory);
}

CUresult IpcOpenMemHandle(Handle* address, CUipcMemHandle opaque, unsigned) {
  Owner owner;
  Description remote{};
  CUDASIM_TRY(CurrentOwner(&owner));
  CUDASIM_TRY(ReadExported(&opaque, &remote));
  for (const auto& [local, known] : opened) {
    Object* object = Find(local, Kind::kIpcMemory);
    if (known.exporter != remote.exporter || known.handle != remote.handle) continue;
    if (object == nullptr || !object->has_own_release || object->context != owner.context) continue;
    AddReferences(*object, +1);
    *address = local;
    return CUDA_SUCCESS;
  }
  CUDASIM_TRY(NewAddress(address, Kind::kIpcMemory, owner, remote.bytes));
  Find(*address)->has_own_release = true;
  opened[*address] = remote;
  return CUDA_SUCCESS;
}

CUresult IpcCloseMemHandle(Handle address) {
  Object* object = Find(address, Kind::kIpcMemory);
  if (object == nullptr || !object->has_own_release) return CUDA_ERROR_INVALID_VALUE;
  if (object->references == 1) return Destroy(address, Kind::kIpcMemory);
  AddReferences(*object, -1);
  return CUDA_SUCCESS;
}

CUresult IpcGetEventHandle(CUipcEventHandle* out, Handle event) { return Describe(out, event, Kind::kEvent); }

CUresult IpcOpenEventHandle(Handle* event, CUipcEventHandle opaque) {
  Description remote{};
  CUDASIM_TRY(ReadExported(&opaque, &remote));
  return NewInContext(event, Kind::kEvent);
}

CUresult MemExportToShareableHandle(int* file, Handle physical, int, uint64_t) {
  return ExportAsFile(file, physical, Kind::kVmmHandle);
}

CUresult MemImportFromShareableHandle(Handle* physical, intptr_t file, int) {
  return ImportFromFile(physical, file, Kind::kVmmHandle);
}

CUresult MemPoolExportToShareableHandle(int* file, Handle pool, int, uint64_t) {
  return ExportAsFile(file, pool, Kind::kMemoryPool);
}

CUresult MemPoolImportFromShareableHandle(Handle* pool, intptr_t file, int, uint64_t) {
  return ImportFromFile(pool, file, Kind::kMemoryPool);
}

CUresult MemPoolExportPointer(CUmemPoolPtrExportData* out, Handle address) {
  return Describe(out, address, Kind::kAsyncMemory);
}

CUresult MemPoolImportPointer(Handle* address, Handle pool, CUmemPoolPtrExportData* opaque) {
  if (Find(pool, Kind::kMemoryPool) == nullptr) return CUDA_ERROR_INVALID_VALUE;
  Description remote{};
  CUDASIM_TRY(ReadExported(opaque, &remote));
  return NewAddress(address, Kind::kIpcMemory, {.device = remote.device}, remote.bytes);
}

CUresult ImportExternalMemory(Handle* memory, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC* source) {
  return ImportExternal(memory, Kind::kExternalMemory, source->handle.fd);
}

CUresult ExternalMemoryGetMappedBuffer(Handle* address, Handle memory,
                                       const CUDA_EXTERNAL_MEMORY_BUFFER_DESC* buffer) {
  const Object* object = Find(memory, Kind::kExternalMemory);
  if (object == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  return NewAddress(address, Kind::kIpcMemory, {object->context, object->device}, buffer->size);
}

CUresult ExternalMemoryGetMappedMipmappedArray(Handle* array, Handle memory,
                                               const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC* layout) {
  if (Find(memory, Kind::kExternalMemory) == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  return MipmappedArrayCreate(array, &layout->arrayDesc, layout->numLevels);
}

CUresult ImportExternalSemaphore(Handle* semaphore, const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC* source) {
  return ImportExternal(semaphore, Kind::kExternalSemaphore, source->handle.fd);
}

CUresult DestroyExternalMemory(Handle memory) { return Destroy(memory, Kind::kExternalMemory); }
CUresult DestroyExternalSemaphore(Handle semaphore) { return Destroy(semaphore, Kind::kExternalSemaphore); }

// The GL and EGL names are not checked, so every registering call is the same.
CUresult GraphicsRegister(Handle* resource) { return NewInContext(resource, Kind::kGraphicsResource); }
CUresult GraphicsUnregisterResource(Handle resource) { return Destroy(resource, Kind::kGraphicsResource); }

}  // namespace cudasim
