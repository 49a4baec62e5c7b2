// The CUDA runtime. It makes every resource through the driver, so only the releases that it may refuse
// before they reach the driver are hooked.
LIBRARY("runtime", kRuntime, "libcudart", .prefix = "cuda")
#define SONAMES "libcudart.so.10.0", "libcudart.so.10.1", "libcudart.so.10.2", "libcudart.so.11.0", \
  "libcudart.so.12", "libcudart.so.13", "libcudart.so.14", "libcudart.so.15"
RESULT(4, "unloading", kShutDown)
RESULT(29, "unloading, in CUDA 10.0", kShutDown)

HOOK(cudaFree, , (void*), RuntimeRelease<kDeviceMemory>)
HOOK(cudaFreeAsync, , (void*, void*), RuntimeRelease<kAsyncMemory>)
HOOK(cudaFreeAsync, _ptsz, (void*, void*), RuntimeRelease<kAsyncMemory>)
HOOK(cudaFreeHost, , (void*), RuntimeRelease<kPinnedMemory>)
HOOK(cudaHostUnregister, , (void*), RuntimeRelease<kRegisteredMemory>)
HOOK(cudaIpcCloseMemHandle, , (void*), RuntimeRelease<kIpcMemory>)
HOOK(cudaFreeArray, , (void*), RuntimeRelease<kArray>)
HOOK(cudaFreeMipmappedArray, , (void*), RuntimeRelease<kArray>)
HOOK(cudaMemPoolDestroy, , (void*), RuntimeRelease<kMemoryPool>)
HOOK(cudaStreamDestroy, , (void*), RuntimeRelease<kStream>)
HOOK(cudaEventDestroy, , (void*), RuntimeRelease<kEvent>)
HOOK(cudaGraphDestroy, , (void*), RuntimeRelease<kGraph>)
HOOK(cudaGraphExecDestroy, , (void*), RuntimeRelease<kGraphExec>)
HOOK(cudaLibraryUnload, , (void*), RuntimeRelease<kLibrary>)
HOOK(cudaDestroyTextureObject, , (uint64_t), RuntimeRelease<kTexture>)
HOOK(cudaDestroySurfaceObject, , (uint64_t), RuntimeRelease<kSurface>)
HOOK(cudaDestroyExternalMemory, , (void*), RuntimeRelease<kExternalMemory>)
HOOK(cudaDestroyExternalSemaphore, , (void*), RuntimeRelease<kExternalSemaphore>)
HOOK(cudaGraphicsUnregisterResource, , (void*), RuntimeRelease<kGraphicsResource>)
