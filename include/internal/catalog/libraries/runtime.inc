// The CUDA runtime. It makes every resource through the driver, so only the releases that it may refuse
// before they reach the driver are hooked.
LIBRARY("runtime", kRuntime, "libcudart", .prefix = "cuda")
#define SONAMES "libcudart.so.10.0", "libcudart.so.10.1", "libcudart.so.10.2", "libcudart.so.11.0", \
  "libcudart.so.12", "libcudart.so.13", "libcudart.so.14", "libcudart.so.15"
RESULT(4, "unloading", kShutDown)
RESULT(29, "unloading, in CUDA 10.0", kShutDown)

HOOK(cudaFree, 1, kRuntimeRelease, kDeviceMemory, 0)
HOOK(cudaFreeAsync, 2, kRuntimeRelease, kAsyncMemory, 0)
HOOK_AS(cudaFreeAsync, cudaFreeAsync_ptsz, 2, kRuntimeRelease, kAsyncMemory, 0)
HOOK(cudaFreeHost, 1, kRuntimeRelease, kPinnedMemory, 0)
HOOK(cudaHostUnregister, 1, kRuntimeRelease, kRegisteredMemory, 0)
HOOK(cudaIpcCloseMemHandle, 1, kRuntimeRelease, kIpcMemory, 0)
HOOK(cudaFreeArray, 1, kRuntimeRelease, kArray, 0)
HOOK(cudaFreeMipmappedArray, 1, kRuntimeRelease, kArray, 0)
HOOK(cudaMemPoolDestroy, 1, kRuntimeRelease, kMemoryPool, 0)
HOOK(cudaStreamDestroy, 1, kRuntimeRelease, kStream, 0)
HOOK(cudaEventDestroy, 1, kRuntimeRelease, kEvent, 0)
HOOK(cudaGraphDestroy, 1, kRuntimeRelease, kGraph, 0)
HOOK(cudaGraphExecDestroy, 1, kRuntimeRelease, kGraphExec, 0)
HOOK(cudaLibraryUnload, 1, kRuntimeRelease, kLibrary, 0)
HOOK(cudaDestroyTextureObject, 1, kRuntimeRelease, kTexture, 0)
HOOK(cudaDestroySurfaceObject, 1, kRuntimeRelease, kSurface, 0)
HOOK(cudaDestroyExternalMemory, 1, kRuntimeRelease, kExternalMemory, 0)
HOOK(cudaDestroyExternalSemaphore, 1, kRuntimeRelease, kExternalSemaphore, 0)
HOOK(cudaGraphicsUnregisterResource, 1, kRuntimeRelease, kGraphicsResource, 0)
