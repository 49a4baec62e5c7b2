// The simulated runtime's calls that take a stream.
//
// The file is compiled twice: with CUDA_API_PER_THREAD_DEFAULT_STREAM the header renames each to its _ptsz.
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/runtime/internals.h"

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define VARIANT(entry) entry##_ptsz
constexpr uint64_t kDefaultStreamFlag = cudaEnablePerThreadDefaultStream;
#else
#define VARIANT(entry) entry
constexpr uint64_t kDefaultStreamFlag = cudaEnableLegacyStream;
#endif

namespace libcudart_static_sim {
extern "C" {

cudaError_t cudaMallocAsync(void** address, size_t bytes, cudaStream_t stream) {
  return Call(VARIANT(k_cuMemAllocAsync), address, bytes, stream);
}

cudaError_t cudaMallocFromPoolAsync(void** address, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return Call(VARIANT(k_cuMemAllocFromPoolAsync), address, bytes, pool, stream);
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) {
  return Call(VARIANT(k_cuMemFreeAsync), address, stream);
}

cudaError_t cudaMemsetAsync(void* address, int value, size_t bytes, cudaStream_t stream) {
  return Call(VARIANT(k_cuMemsetD8Async), address, value, bytes, stream);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return Call(VARIANT(k_cuEventRecord), event, stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return Call(VARIANT(k_cuStreamSynchronize), stream);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return Call(VARIANT(k_cuStreamBeginCapture), stream, mode);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return Call(VARIANT(k_cuStreamEndCapture), stream, graph);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream) {
  return Call(VARIANT(k_cuGraphLaunch), exec, stream);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t callback, void* data) {
  return Call(VARIANT(k_cuLaunchHostFunc), stream, callback, data);
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3, dim3, void**, size_t, cudaStream_t) {
  if (const cudaError_t failure = LoadKernels()) return failure;
  return Call(VARIANT(k_cuLaunchKernel), kernel);
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** address, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return Resolve(name, address, 0, flags != 0 ? flags : kDefaultStreamFlag, status);
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** address, unsigned version,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* status) {
  return Resolve(name, address, static_cast<int>(version), flags != 0 ? flags : kDefaultStreamFlag, status);
}
#endif
}
}  // namespace libcudart_static_sim
