// A simulated cuSPARSE.
#include "tests/sim/libraries/library_handle.h"

int cusparseCreate(LibraryHandle** handle) {
  return cudasim::CreateHandle("cusparseCreate", handle, {.buffer_sizes = {4096}});
}

int cusparseDestroy(LibraryHandle* handle) { return cudasim::DestroyHandle("cusparseDestroy", handle); }
