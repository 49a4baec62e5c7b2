// The sub-library that does the work of the simulated cuDNN, under the same function names.
#include "tests/fake_cuda/libraries/library_handle.h"

int cudnnCreate(LibraryHandle** handle) {
  return cudasim::CreateHandle("cudnnCreate", handle, {.buffer_sizes = {8192}, .events = 4, .stream = true});
}

int cudnnDestroy(LibraryHandle* handle) { return cudasim::DestroyHandle("cudnnDestroy", handle); }
