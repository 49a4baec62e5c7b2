// A library opened with RTLD_LOCAL and reached through dlsym, as Python's ctypes does, is tracked too.
// ONLY: simulated
#include <dlfcn.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

int main() {
  void* library = dlopen("libcublas.so.13", RTLD_NOW | RTLD_LOCAL);
  CHECK(library != nullptr);
  const auto create = reinterpret_cast<decltype(&cublasCreate_v2)>(dlsym(library, "cublasCreate_v2"));
  const auto destroy = reinterpret_cast<decltype(&cublasDestroy_v2)>(dlsym(library, "cublasDestroy_v2"));
  LibraryHandle* handle;
  // EXPECT kind=cublas_handle status=unreleased api=cublasCreate count=1 owned_bytes=67240960
  OK(create(&handle));
  FIX(destroy(handle));
}
