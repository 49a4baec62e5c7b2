// Declares the libraries' calls for their smaller objects, with the real ABI. Each object is a `void*` here.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tests/fake_cuda/prototypes.h"

extern "C" {

int cublasLtMatrixLayoutCreate(void** layout, int type, uint64_t rows, uint64_t columns, int64_t stride);
int cublasLtMatrixLayoutDestroy(void* layout);

constexpr int kCudnnExecutionPlan = 5;
constexpr int kCudnnTensor = 17;
int cudnnCreateTensorDescriptor(void** descriptor);
int cudnnDestroyTensorDescriptor(void* descriptor);
int cudnnBackendCreateDescriptor(int type, void** descriptor);
int cudnnBackendDestroyDescriptor(void* descriptor);

int curandCreatePoissonDistribution(double mean, void** distribution);
int curandDestroyDistribution(void* distribution);

int cusolverDnCreateGesvdjInfo(void** settings);
int cusolverDnDestroyGesvdjInfo(void* settings);
int cusolverMgCreateDeviceGrid(void** grid, int rows, int columns, const int* devices, int mapping);
int cusolverMgDestroyGrid(void* grid);

int cusparseCreateMatDescr(void** matrix);
int cusparseDestroyMatDescr(void* matrix);
int cusparseCreateCsr(void** matrix, int64_t rows, int64_t columns, int64_t entries, void* offsets,
                      void* indices, void* values, int offset_type, int index_type, int base, int value_type);
int cusparseDestroySpMat(void* matrix);
int cusparseCreateCsrilu02Info(void** analysis);
int cusparseDestroyCsrilu02Info(void* analysis);
int cusparseScsrilu02_bufferSize(LibraryHandle* handle, int rows, int entries, void* matrix, float* values,
                                 int* offsets, int* indices, void* analysis, int* bytes);
int cusparseScsrilu02_analysis(LibraryHandle* handle, int rows, int entries, void* matrix, float* values,
                               int* offsets, int* indices, void* analysis, int policy, void* scratch);

constexpr int kCufftInPlace = 2;
int cufftXtSetGPUs(int plan, int count, int* devices);
int cufftXtMalloc(int plan, void** descriptor, int format);
int cufftXtFree(void* descriptor);

constexpr int kNcclInProgress = 7;
int ncclGroupStart();
int ncclGroupEnd();
int ncclCommGetAsyncError(LibraryHandle* comm, int* state);
int ncclCommRegister(LibraryHandle* comm, void* buffer, size_t bytes, void** registration);
int ncclCommDeregister(LibraryHandle* comm, void* registration);
int ncclMemAlloc(void** memory, size_t bytes);
int ncclMemFree(void* memory);

int nvrtcCreateProgram(void** program, const char* source, const char* name, int count, const char** headers,
                       const char** names);
int nvrtcDestroyProgram(void** program);
int __nvJitLinkCreate_13_0(void** linker, uint32_t count, const char** options);
int __nvJitLinkDestroy_13_0(void** linker);

int nvjpegCreateSimple(void** handle);
int nvjpegDestroy(void* handle);
int nvjpegBufferDeviceCreate(void* handle, void* allocator, void** buffer);
int nvjpegBufferDeviceResize(void* buffer, size_t bytes, void* stream);
int nvjpegBufferDeviceDestroy(void* buffer);

void* nppiMalloc_8u_C1(int width, int height, int* step);
void nppiFree(void* image);

// The real ones return two ints, of which the first is the error.
int cuFileBufRegister(const void* buffer, size_t bytes, int flags);
int cuFileBufDeregister(const void* buffer);

int cutensorCreate(void** handle);
int cutensorDestroy(void* handle);

struct DecoderSettings {
  uint64_t width = 1280, height = 720, surfaces = 8;
  int h264 = 4, chroma_420 = 1;
  uint64_t flags = 4, extra_bits = 0, intra_only = 0, max_width = 1280, max_height = 720, unused = 0;
  int16_t crop[4] = {0, 0, 1280, 720};
  int format = 0, deinterlace = 0;
  uint64_t out_width = 1280, out_height = 720, out_surfaces = 2, rest[8] = {};
};
int cuvidCreateDecoder(void** decoder, DecoderSettings* settings);
int cuvidDestroyDecoder(void* decoder);
int cuvidCtxLockCreate(void** lock, CUcontext context);
int cuvidCtxLockDestroy(void* lock);
int cuvidMapVideoFrame64(void* decoder, int picture, uint64_t* frame, unsigned* pitch, void* settings);
int cuvidUnmapVideoFrame64(void* decoder, uint64_t frame);

struct EncoderFunctions {
  void* before[12];
  int (*initialize)(void* session, void* settings);
  void* between[15];
  int (*destroy)(void* session);
  void* next;
  int (*open)(void* settings, void** session);
  void* rest[288];
};
int NvEncodeAPICreateInstance(EncoderFunctions* functions);
}
