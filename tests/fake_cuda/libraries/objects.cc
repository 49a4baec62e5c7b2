// The smaller objects of the simulated libraries. Each library exports only those with its prefix.
#include <cuda_runtime_api.h>

#include <cstdlib>

#include "tests/fake_cuda/library_objects.h"

namespace {

constexpr int kInvalidValue = 3;

struct Object {
  void* buffer;
};

int Make(void** object) { return (*object = std::calloc(1, sizeof(Object))) == nullptr; }

int Fill(void* object, size_t bytes) {
  void*& buffer = static_cast<Object*>(object)->buffer;
  return (buffer != nullptr && cudaFree(buffer) != cudaSuccess) || cudaMalloc(&buffer, bytes) != cudaSuccess;
}

int Destroy(void* object) {
  if (object != nullptr && static_cast<Object*>(object)->buffer != nullptr)
    cudaFree(static_cast<Object*>(object)->buffer);
  std::free(object);
  return 0;
}

int DestroyAndClear(void** object) {
  Destroy(*object);
  *object = nullptr;
  return 0;
}

[[gnu::noinline]] int MakeFilled(void** object) { return Make(object) || Fill(*object, 1 << 20); }

}  // namespace

int cublasLtMatrixLayoutCreate(void** layout, int, uint64_t, uint64_t, int64_t) { return Make(layout); }
int cublasLtMatrixLayoutDestroy(void* layout) { return Destroy(layout); }

int cudnnCreateTensorDescriptor(void** descriptor) { return Make(descriptor); }
int cudnnDestroyTensorDescriptor(void* descriptor) { return Destroy(descriptor); }
int cudnnBackendCreateDescriptor(int, void** descriptor) { return Make(descriptor); }
int cudnnBackendDestroyDescriptor(void* descriptor) { return Destroy(descriptor); }

int curandCreatePoissonDistribution(double mean, void** distribution) {
  return mean == 4.5 ? MakeFilled(distribution) : kInvalidValue;
}
int curandDestroyDistribution(void* distribution) { return Destroy(distribution); }

int cusolverDnCreateGesvdjInfo(void** settings) { return Make(settings); }
int cusolverDnDestroyGesvdjInfo(void* settings) { return Destroy(settings); }
int cusolverMgCreateDeviceGrid(void** grid, int, int, const int*, int) { return Make(grid); }
int cusolverMgDestroyGrid(void* grid) { return Destroy(grid); }

int cusparseCreateMatDescr(void** matrix) { return Make(matrix); }
int cusparseDestroyMatDescr(void* matrix) { return Destroy(matrix); }
// The last arguments come on the stack.
int cusparseCreateCsr(void** matrix, int64_t, int64_t, int64_t, void*, void*, void* values, int offset_type,
                      int index_type, int base, int value_type) {
  return values != nullptr && offset_type == 2 && index_type == 2 && base == 1 && value_type == CUDA_R_64F
             ? Make(matrix)
             : kInvalidValue;
}
int cusparseDestroySpMat(void* matrix) { return Destroy(matrix); }
int cusparseCreateCsrilu02Info(void** analysis) { return Make(analysis); }
int cusparseDestroyCsrilu02Info(void* analysis) { return Destroy(analysis); }
int cusparseScsrilu02_bufferSize(LibraryHandle*, int rows, int, void*, float*, int*, int*, void*,
                                 int* bytes) {
  *bytes = 8 * rows;
  return 0;
}
int cusparseScsrilu02_analysis(LibraryHandle*, int, int, void*, float*, int*, int*, void* analysis, int,
                               void*) {
  return Fill(analysis, 24);
}

int cufftXtSetGPUs(int, int, int*) { return 0; }

// As the real one, it ends in a tail call and leaves no frame.
#ifndef __clang__
[[gnu::optimize("O2", "optimize-sibling-calls")]]
#endif
int cufftXtMalloc(int, void** descriptor, int) {
  return MakeFilled(descriptor);
}
int cufftXtFree(void* descriptor) { return Destroy(descriptor); }

int nvrtcCreateProgram(void** program, const char*, const char*, int, const char**, const char**) {
  return Make(program);
}
int nvrtcDestroyProgram(void** program) { return DestroyAndClear(program); }
int __nvJitLinkCreate_13_0(void** linker, uint32_t, const char**) { return Make(linker); }
int __nvJitLinkDestroy_13_0(void** linker) { return DestroyAndClear(linker); }

int nvjpegCreateSimple(void** handle) { return Make(handle); }
int nvjpegDestroy(void* handle) { return Destroy(handle); }
int nvjpegBufferDeviceCreate(void*, void*, void** buffer) { return Make(buffer); }
int nvjpegBufferDeviceResize(void* buffer, size_t bytes, void*) { return Fill(buffer, bytes); }
int nvjpegBufferDeviceDestroy(void* buffer) { return Destroy(buffer); }

void* nppiMalloc_8u_C1(int width, int height, int* step) {
  void* image = nullptr;
  *step = width;
  return cudaMalloc(&image, static_cast<size_t>(width) * height) == cudaSuccess ? image : nullptr;
}
void nppiFree(void* image) { cudaFree(image); }

int cuFileBufRegister(const void*, size_t, int) { return 0; }
int cuFileBufDeregister(const void*) { return 0; }

int cutensorCreate(void** handle) { return MakeFilled(handle); }
int cutensorDestroy(void* handle) { return Destroy(handle); }
