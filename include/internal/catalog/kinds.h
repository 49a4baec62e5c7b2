// The kinds of resource, and what the preload and the analyzer need to know about each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>

namespace cudaledger {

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
  kCufftPlan,
  kCublasHandle,
  kCublasLtHandle,
  kCudnnHandle,
  kCusparseHandle,
  kCusolverHandle,
  kCurandGenerator,
  kNcclComm,
  kPoolBlock,
  kHostMemory,
};

enum Trait : uint16_t {
  kEndsWithContext = 1 << 0,
  kOnDevice = 1 << 1,       // Its bytes are device memory of this process.
  kOnHost = 1 << 2,         // Its bytes are locked host memory.
  kPointer = 1 << 3,        // Its value is an address that the calls for other such kinds may release.
  kCounted = 1 << 4,        // One value may have several references.
  kLibraryHandle = 1 << 5,  // It owns what is made inside its calls.
  kSmallInteger = 1 << 6,   // Its value means something only to one context or one copy of a library.
  kAddressesOnly = 1 << 7,  // Its size is address space, not memory.
  kRuntimeKeeps = 1 << 8,   // The CUDA runtime makes some for itself.
  kBorrowed = 1 << 9,       // Its bytes are part of another handle's, and are counted there.
  kSampled = 1 << 10,       // Its figures are estimates.
};

struct KindInfo {
  const char* name;
  const char* singular;
  const char* plural;
  uint16_t traits;
  const char* runtime_release;
  const char* driver_release;

  constexpr bool Is(unsigned any_of) const { return (traits & any_of) != 0; }
};

// In the order of Kind.
// clang-format off
inline constexpr KindInfo kKinds[] = {
    {"device_memory", "device buffer", "device buffers", kEndsWithContext | kOnDevice | kPointer, "cudaFree", "cuMemFree"},
    {"managed_memory", "managed buffer", "managed buffers", kEndsWithContext | kOnDevice | kPointer, "cudaFree", "cuMemFree"},
    {"pinned_memory", "pinned buffer", "pinned buffers", kEndsWithContext | kOnHost | kPointer, "cudaFreeHost", "cuMemFreeHost"},
    {"registered_memory", "registered host range", "registered host ranges", kEndsWithContext | kOnHost, "cudaHostUnregister", "cuMemHostUnregister"},
    {"async_memory", "stream-ordered buffer", "stream-ordered buffers", kOnDevice | kPointer, "cudaFreeAsync", "cuMemFreeAsync"},
    {"graph_memory", "graph allocation", "graph allocations", kOnDevice | kPointer, "cudaFreeAsync or a free node", "cuMemFreeAsync or a free node"},
    {"ipc_memory", "imported buffer", "imported buffers", kEndsWithContext | kPointer | kCounted, "cudaIpcCloseMemHandle or cudaFree", "cuIpcCloseMemHandle or cuMemFree"},
    {"array", "array", "arrays", kEndsWithContext | kOnDevice, "cudaFreeArray or cudaFreeMipmappedArray", "cuArrayDestroy or cuMipmappedArrayDestroy"},
    {"memory_pool", "memory pool", "memory pools", 0, "cudaMemPoolDestroy", "cuMemPoolDestroy"},
    {"vmm_handle", "VMM handle", "VMM handles", kOnDevice | kCounted, nullptr, "cuMemRelease"},
    {"vmm_range", "VMM address range", "VMM address ranges", kAddressesOnly, nullptr, "cuMemAddressFree"},
    {"vmm_mapping", "VMM mapping", "VMM mappings", kOnDevice, nullptr, "cuMemUnmap"},
    {"context", "context", "contexts", kEndsWithContext | kCounted, nullptr, "cuCtxDestroy"},
    {"primary_context", "primary context reference", "primary context references", kCounted | kRuntimeKeeps, nullptr, "cuDevicePrimaryCtxRelease"},
    {"green_context", "green context", "green contexts", 0, nullptr, "cuGreenCtxDestroy"},
    {"stream", "stream", "streams", kEndsWithContext, "cudaStreamDestroy", "cuStreamDestroy"},
    {"event", "event", "events", kEndsWithContext, "cudaEventDestroy", "cuEventDestroy"},
    {"module", "module", "modules", kEndsWithContext | kRuntimeKeeps, nullptr, "cuModuleUnload"},
    {"library", "kernel library", "kernel libraries", kRuntimeKeeps, "cudaLibraryUnload", "cuLibraryUnload"},
    {"graph", "graph", "graphs", 0, "cudaGraphDestroy", "cuGraphDestroy"},
    {"graph_exec", "executable graph", "executable graphs", 0, "cudaGraphExecDestroy", "cuGraphExecDestroy"},
    {"texture", "texture object", "texture objects", kEndsWithContext | kSmallInteger, "cudaDestroyTextureObject", "cuTexObjectDestroy"},
    {"surface", "surface object", "surface objects", kEndsWithContext | kSmallInteger, "cudaDestroySurfaceObject", "cuSurfObjectDestroy"},
    {"graphics_resource", "graphics resource", "graphics resources", kEndsWithContext, "cudaGraphicsUnregisterResource", "cuGraphicsUnregisterResource"},
    {"external_memory", "external memory object", "external memory objects", kEndsWithContext, "cudaDestroyExternalMemory", "cuDestroyExternalMemory"},
    {"external_semaphore", "external semaphore", "external semaphores", kEndsWithContext, "cudaDestroyExternalSemaphore", "cuDestroyExternalSemaphore"},
    {"cufft_plan", "cuFFT plan", "cuFFT plans", kLibraryHandle | kSmallInteger, nullptr, "cufftDestroy"},
    {"cublas_handle", "cuBLAS handle", "cuBLAS handles", kLibraryHandle, nullptr, "cublasDestroy"},
    {"cublaslt_handle", "cuBLASLt handle", "cuBLASLt handles", kLibraryHandle, nullptr, "cublasLtDestroy"},
    {"cudnn_handle", "cuDNN handle", "cuDNN handles", kLibraryHandle, nullptr, "cudnnDestroy"},
    {"cusparse_handle", "cuSPARSE handle", "cuSPARSE handles", kLibraryHandle, nullptr, "cusparseDestroy"},
    {"cusolver_handle", "cuSOLVER handle", "cuSOLVER handles", kLibraryHandle, nullptr, "cusolverDnDestroy"},
    {"curand_generator", "cuRAND generator", "cuRAND generators", kLibraryHandle, nullptr, "curandDestroyGenerator"},
    {"nccl_comm", "NCCL communicator", "NCCL communicators", kLibraryHandle, nullptr, "ncclCommDestroy"},
    {"pool_block", "pool block", "pool blocks", kBorrowed, nullptr, "the pool's own call"},
    {"host_memory", "host allocation", "host allocations", kSampled, nullptr, "free"},
};
// clang-format on
inline constexpr size_t kKindCount = std::size(kKinds);
static_assert(kKindCount == static_cast<size_t>(Kind::kHostMemory) + 1);

constexpr const KindInfo& Info(Kind kind) { return kKinds[static_cast<size_t>(kind)]; }

constexpr const KindInfo* FindKind(std::string_view name) {
  for (const KindInfo& kind : kKinds) {
    if (name == kind.name) return &kind;
  }
  return nullptr;
}

}  // namespace cudaledger
