// A simulated cuSPARSE.
#include "tests/fake_cuda/libraries/library_handle.h"

int cusparseCreate(LibraryHandle** handle) {
  return cudasim::CreateHandle("cusparseCreate", handle, {.buffer_sizes = {4096}});
}

int cusparseDestroy(LibraryHandle* handle) { return cudasim::DestroyHandle("cusparseDestroy", handle); }
