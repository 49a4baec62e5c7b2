// A simulated cuBLASLt. As the real one does, it gives every caller the same handle.
#include "tests/fake_cuda/libraries/library_handle.h"

int cublasLtCreate(LibraryHandle** handle) {
  static LibraryHandle* shared = nullptr;
  const int status = shared == nullptr ? cudasim::CreateHandle("cublasLtCreate", &shared, {}) : 0;
  *handle = shared;
  return status;
}

int cublasLtDestroy(LibraryHandle*) { return 0; }
