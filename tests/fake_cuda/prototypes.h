// Declares the calls whose own headers the build does not require, or that some toolkit versions hide.
//
// Each has the real ABI, so that a scenario links against the real libraries as well.
#pragma once

#include <cuda.h>
#include <driver_types.h>
#include <library_types.h>

extern "C" {

CUresult cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device);
CUresult cuCtxCreate_v3(CUcontext* context, CUexecAffinityParam* affinity, int count, unsigned flags,
                        CUdevice device);
CUresult cuGraphInstantiate_v2(CUgraphExec* exec, CUgraph graph, CUgraphNode* culprit, char* log,
                               size_t size);

CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource* resource, unsigned buffer, unsigned flags);
CUresult cuGraphicsGLRegisterImage(CUgraphicsResource* resource, unsigned image, unsigned target,
                                   unsigned flags);
CUresult cuGraphicsEGLRegisterImage(CUgraphicsResource* resource, void* image, unsigned flags);
CUresult cuEventCreateFromEGLSync(CUevent* event, void* sync, unsigned flags);
cudaError_t cudaGraphicsGLRegisterBuffer(cudaGraphicsResource** resource, unsigned buffer, unsigned flags);
cudaError_t cudaGraphicsEGLRegisterImage(cudaGraphicsResource** resource, void* image, unsigned flags);

int cufftXtMakePlanMany(int plan, int rank, long long* sizes, long long* input_layout, long long input_stride,
                        long long input_distance, cudaDataType input_type, long long* output_layout,
                        long long output_stride, long long output_distance, cudaDataType output_type,
                        long long batch, size_t* work_size, cudaDataType execution_type);

struct LibraryHandle;

int cublasCreate_v2(LibraryHandle** handle);
int cublasDestroy_v2(LibraryHandle* handle);
int cublasXtCreate(LibraryHandle** handle);
int cublasXtDestroy(LibraryHandle* handle);
int cublasLtCreate(LibraryHandle** handle);
int cublasLtDestroy(LibraryHandle* handle);
int cudnnCreate(LibraryHandle** handle);
int cudnnDestroy(LibraryHandle* handle);
int cusparseCreate(LibraryHandle** handle);
int cusparseDestroy(LibraryHandle* handle);
int cusolverDnCreate(LibraryHandle** handle);
int cusolverDnDestroy(LibraryHandle* handle);
int cusolverSpCreate(LibraryHandle** handle);
int cusolverSpDestroy(LibraryHandle* handle);

constexpr int kCurandPseudoDefault = 100;
int curandCreateGenerator(LibraryHandle** generator, int type);
int curandCreateGeneratorHost(LibraryHandle** generator, int type);
int curandDestroyGenerator(LibraryHandle* generator);

struct NcclUniqueId {
  char bytes[128];
};
int ncclGetUniqueId(NcclUniqueId* id);
int ncclCommInitRank(LibraryHandle** comm, int ranks, NcclUniqueId id, int rank);
int ncclCommInitRankConfig(LibraryHandle** comm, int ranks, NcclUniqueId id, int rank, void* config);
int ncclCommInitAll(LibraryHandle** comms, int count, const int* devices);
int ncclCommSplit(LibraryHandle* comm, int color, int key, LibraryHandle** part, void* config);
int ncclCommDestroy(LibraryHandle* comm);
int ncclCommAbort(LibraryHandle* comm);
}
