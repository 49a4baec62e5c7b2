// The runtime calls that the workloads make, passed to the lean driver through look-ups as the real ones are.
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

namespace {

void* LookUp(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (void* function = driver == nullptr ? nullptr : dlsym(driver, name)) return function;
  std::fprintf(stderr, "%s\n", dlerror());
  std::_Exit(1);
}

// Keeps the caller's frame on the stack.
template <class... Arguments>
[[gnu::always_inline]] inline cudaError_t Call(void* function, Arguments... arguments) {
  const cudaError_t result = reinterpret_cast<cudaError_t (*)(Arguments...)>(function)(arguments...);
  __asm__ volatile("");
  return result;
}

const cudaError_t kStarted = Call(LookUp("cuInit"), 0U);

}  // namespace

#define FORWARD(name, ...)                     \
  static void* const function = LookUp(#name); \
  return kStarted != cudaSuccess ? kStarted : Call(function, __VA_ARGS__)

cudaError_t cudaSetDevice(int device) { FORWARD(cuCtxSetCurrent, 0x1000L * (device + 1)); }
cudaError_t cudaEventCreate(cudaEvent_t* event) { FORWARD(cuEventCreate, event, 0U); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { FORWARD(cuEventDestroy_v2, event); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  FORWARD(cuStreamCreate, stream, flags);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { FORWARD(cuStreamDestroy_v2, stream); }
cudaError_t cudaMalloc(void** memory, size_t size) { FORWARD(cuMemAlloc_v2, memory, size); }
cudaError_t cudaFree(void* memory) { FORWARD(cuMemFree_v2, memory); }
cudaError_t cudaMallocAsync(void** memory, size_t size, cudaStream_t stream) {
  FORWARD(cuMemAllocAsync, memory, size, stream);
}
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) { FORWARD(cuMemFreeAsync, memory, stream); }
