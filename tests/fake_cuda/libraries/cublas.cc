// A simulated cuBLAS, whose handle owns what the real one does: 64.1 MiB in three buffers, and 18 events.
#include "tests/fake_cuda/libraries/library_handle.h"

int cublasCreate_v2(LibraryHandle** handle) {
  return cudasim::CreateHandle("cublasCreate", handle,
                               {.buffer_sizes = {1024, 128 << 10, 64 << 20}, .events = 18});
}

int cublasDestroy_v2(LibraryHandle* handle) { return cudasim::DestroyHandle("cublasDestroy", handle); }

// It takes nothing on a device until one is selected.
int cublasXtCreate(LibraryHandle** handle) { return cudasim::CreateHandle("cublasXtCreate", handle, {}); }

int cublasXtDestroy(LibraryHandle* handle) { return cudasim::DestroyHandle("cublasXtDestroy", handle); }
