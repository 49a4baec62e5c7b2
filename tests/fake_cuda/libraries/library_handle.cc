// Makes and releases a library handle's contents through that library's own copy of the runtime.
#include "tests/fake_cuda/libraries/library_handle.h"

#include <cuda_runtime_api.h>

#include <cstdlib>

#include "tests/fake_cuda/runtime/internals.h"

namespace cudasim {
namespace {

constexpr int kNotInitialized = 1;
constexpr int kAllocationFailed = 3;

bool Fill(LibraryHandle& handle, const Contents& contents) {
  void** buffer = handle.buffers;
  for (const size_t bytes : contents.buffer_sizes) {
    if (cudaMalloc(buffer++, bytes) != cudaSuccess) return false;
  }
  for (int i = 0; i < contents.events; ++i) {
    if (cudaEventCreateWithFlags(&handle.events[i], cudaEventDisableTiming) != cudaSuccess) return false;
  }
  return !contents.stream || cudaStreamCreateWithFlags(&handle.stream, cudaStreamNonBlocking) == cudaSuccess;
}

void Release(LibraryHandle* handle) {
  for (void* buffer : handle->buffers) {
    if (buffer != nullptr) cudaFree(buffer);
  }
  for (cudaEvent_t event : handle->events) {
    if (event != nullptr) cudaEventDestroy(event);
  }
  if (handle->stream != nullptr) cudaStreamDestroy(handle->stream);
  std::free(handle);
}

}  // namespace

int CreateHandle(const char* api, LibraryHandle** handle, const Contents& contents) {
  if (const int failure = libcudart_static_sim::TakeFailure(api)) return failure;
  if (libcudart_static_sim::Enter() != cudaSuccess) return kNotInitialized;
  auto* made = static_cast<LibraryHandle*>(std::malloc(sizeof(LibraryHandle)));
  if (made == nullptr) return kAllocationFailed;
  *made = {};
  if (!Fill(*made, contents)) {
    Release(made);
    return kAllocationFailed;
  }
  *handle = made;
  return 0;
}

int DestroyHandle(const char* api, LibraryHandle* handle) {
  if (const int failure = libcudart_static_sim::TakeFailure(api)) return failure;
  if (handle == nullptr) return kNotInitialized;
  Release(handle);
  return 0;
}

}  // namespace cudasim
