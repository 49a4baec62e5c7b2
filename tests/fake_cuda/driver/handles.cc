// Simulates the objects that are only a handle: events, modules, libraries, textures and surfaces.
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "tests/fake_cuda/driver/calls.h"
#include "tests/fake_cuda/driver/process.h"

namespace cudasim {
namespace {

constexpr Handle kMaxNumber = (1 << 20) - 1;

// Textures and surfaces are numbered from 1 in each context, so the number alone names nothing.
Handle NumberKey(Kind kind, Handle context, Handle number) {
  return static_cast<Handle>(kind) << 56 | (context & UINT32_MAX) << 20 | number;
}

CUresult NewNumbered(Handle* number, Kind kind) {
  Owner owner;
  CUDASIM_TRY(CurrentOwner(&owner));
  for (Handle candidate = 1; candidate <= kMaxNumber; ++candidate) {
    if (Find(NumberKey(kind, owner.context, candidate)) != nullptr) continue;
    AddAt(NumberKey(kind, owner.context, candidate), kind, owner, 0);
    *number = candidate;
    return CUDA_SUCCESS;
  }
  return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult DestroyNumbered(Handle number, Kind kind) {
  Owner owner;
  CUDASIM_TRY(CurrentOwner(&owner));
  return number <= kMaxNumber ? Destroy(NumberKey(kind, owner.context, number), kind)
                              : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

CUresult NewInContext(Handle* handle, Kind kind, size_t bytes) {
  Owner owner;
  CUDASIM_TRY(CurrentOwner(&owner));
  return NewHandle(handle, kind, owner, bytes);
}

CUresult EventCreate(Handle* event) {
  CUDASIM_TRY(NewInContext(event, Kind::kEvent));
  static const char* const host_bytes = std::getenv("CUDASIM_EVENT_HOST_BYTES");
  [[maybe_unused]] static void* volatile latest;
  if (const size_t size = host_bytes == nullptr ? 0 : std::atol(host_bytes))
    latest = std::memset(std::malloc(size), 1, size);
  return CUDA_SUCCESS;
}
CUresult EventDestroy(Handle event) { return Destroy(event, Kind::kEvent); }

CUresult ModuleLoadData(Handle* module, const void* image) {
  return image != nullptr ? NewInContext(module, Kind::kModule) : CUDA_ERROR_INVALID_VALUE;
}

CUresult ModuleLoad(Handle* module, const char* path) {
  return access(path, R_OK) == 0 ? ModuleLoadData(module, path) : CUDA_ERROR_FILE_NOT_FOUND;
}

CUresult ModuleUnload(Handle module) { return Destroy(module, Kind::kModule); }

CUresult LinkCreate(unsigned, void*, void*, void** linker) {
  return (*linker = std::malloc(1)) != nullptr ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult LinkDestroy(void* linker) {
  std::free(linker);
  return CUDA_SUCCESS;
}

// A library belongs to no context.
CUresult LibraryLoadData(Handle* library, const void* image) {
  return image != nullptr ? NewHandle(library, Kind::kLibrary, {}) : CUDA_ERROR_INVALID_VALUE;
}

CUresult LibraryLoadFromFile(Handle* library, const char* path) {
  return access(path, R_OK) == 0 ? LibraryLoadData(library, path) : CUDA_ERROR_FILE_NOT_FOUND;
}

CUresult LibraryUnload(Handle library) { return Destroy(library, Kind::kLibrary); }

// The module is the library's: its value is inside the library's own handle, and no call releases it.
CUresult LibraryGetModule(Handle* module, Handle library) {
  if (Find(library, Kind::kLibrary) == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  *module = library + 8;
  return CUDA_SUCCESS;
}

CUresult TexObjectCreate(Handle* texture) { return NewNumbered(texture, Kind::kTexture); }
CUresult TexObjectDestroy(Handle texture) { return DestroyNumbered(texture, Kind::kTexture); }
CUresult SurfObjectCreate(Handle* surface) { return NewNumbered(surface, Kind::kSurface); }
CUresult SurfObjectDestroy(Handle surface) { return DestroyNumbered(surface, Kind::kSurface); }

// Kernels, copies and fills only need a context: there is no device to run them.
CUresult SimulateWork() {
  Owner owner;
  return CurrentOwner(&owner);
}

}  // namespace cudasim
