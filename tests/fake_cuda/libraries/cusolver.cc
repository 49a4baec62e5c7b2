// A simulated cuSOLVER, whose dense handle has a cuBLAS handle inside it.
#include "tests/fake_cuda/libraries/library_handle.h"

int cusolverDnCreate(LibraryHandle** handle) {
  if (const int failure = cudasim::CreateHandle("cusolverDnCreate", handle, {.buffer_sizes = {2048}})) {
    return failure;
  }
  const int status = cublasCreate_v2(&(*handle)->inner);
  if (status != 0) cudasim::DestroyHandle("", *handle);
  return status;
}

int cusolverDnDestroy(LibraryHandle* handle) {
  LibraryHandle* blas = handle != nullptr ? handle->inner : nullptr;
  if (const int failure = cudasim::DestroyHandle("cusolverDnDestroy", handle)) return failure;
  return cublasDestroy_v2(blas);
}

int cusolverSpCreate(LibraryHandle** handle) { return cudasim::CreateHandle("cusolverSpCreate", handle, {}); }
int cusolverSpDestroy(LibraryHandle* handle) { return cudasim::DestroyHandle("cusolverSpDestroy", handle); }
