// The handle that every simulated library but cuFFT gives out, with what the library made for it.
#pragma once

#include <cstddef>
#include <initializer_list>

#include "tests/fake_cuda/prototypes.h"

struct LibraryHandle {
  void* buffers[3];
  cudaEvent_t events[18];
  cudaStream_t stream;
  LibraryHandle* inner;  // another library's handle, which the caller makes and destroys
};

namespace cudasim {

struct Contents {
  std::initializer_list<size_t> buffer_sizes = {};
  int events = 0;
  bool stream = false;
};

// Both return 0, the code armed for `api` with CudaSimFailNext, or a failure of their own.
int CreateHandle(const char* api, LibraryHandle** handle, const Contents& contents);
int DestroyHandle(const char* api, LibraryHandle* handle);

}  // namespace cudasim
