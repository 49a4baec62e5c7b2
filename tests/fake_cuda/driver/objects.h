// The simulated driver's store of live objects, with its counts by kind and its device memory accounts.
//
// Everything here requires the driver's lock, which the exported entry points take.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>

#include "tests/fake_cuda/control.h"

namespace cudasim {

// Handles and device addresses are all one machine word, whatever cuda.h calls them.
using Handle = uintptr_t;

enum class Kind : uint8_t {
  kDeviceMemory,
  kManagedMemory,
  kPinnedMemory,
  kRegisteredMemory,
  kAsyncMemory,
  kGraphMemory,
  kIpcMemory,
  kArray,
  kMemoryPool,
  kVmmHandle,
  kVmmRange,
  kVmmMapping,
  kContext,
  kPrimaryContext,
  kGreenContext,
  kStream,
  kEvent,
  kModule,
  kLibrary,
  kGraph,
  kGraphExec,
  kTexture,
  kSurface,
  kGraphicsResource,
  kExternalMemory,
  kExternalSemaphore,
  // The kinds below are not objects that a program could release.
  kOnlyMapped,  // VMM memory whose last handle is gone
  kInternal,
  kVacant,
};

// As on an H100.
constexpr long kMultiprocessors = 132;
constexpr long kThreadsPerMultiprocessor = 2048;

struct Owner {
  Handle context = 0;  // 0 for what outlives every context
  int device = 0;
};

struct Object {
  Kind kind = Kind::kVacant;
  bool has_own_release = false;  // a mipmapped array or opened IPC memory, which the usual call refuses
  int16_t device = 0;
  int32_t references = 1;
  Handle context = 0;
  size_t bytes = 0;
  uint32_t pool = 0;  // of a pool, or of memory from one
};

constexpr uint64_t RoundUp(uint64_t bytes, uint64_t unit) { return (bytes + unit - 1) / unit * unit; }

// Each of these gives out the most recently released value first, whatever kind it had.
CUresult NewHandle(Handle* handle, Kind kind, Owner owner, size_t bytes = 0);
CUresult NewAddress(Handle* address, Kind kind, Owner owner, size_t bytes);

// For objects whose value the driver does not choose. Managed and pinned memory must come from malloc.
void AddAt(Handle key, Kind kind, Owner owner, size_t bytes);

// The pointers last until the next object is made.
Object* Find(Handle handle);
Object* Find(Handle handle, Kind kind);
Object* FindContaining(Handle address, Handle* base);
bool OverlapsHostMemory(Handle address, size_t bytes);

void ChangeKind(Object& object, Kind kind);
void AddReferences(Object& object, int change);
void Remove(Handle handle);
CUresult Destroy(Handle handle, Kind kind);
void ReclaimContents(Handle context);

CudaSimTotals& Live(Kind kind);
CudaSimTotals& Reclaimed(Kind kind);
CudaSimDeviceMemory& Memory(int device);
// With what CUDASIM_OTHERS_MIB_PER_SECOND adds.
CudaSimDeviceMemory MemoryNow(int device);
void ChargeGraphPool(int device, int64_t bytes);
size_t FreeBytes(int device);
bool IsDevice(int device);

}  // namespace cudasim
