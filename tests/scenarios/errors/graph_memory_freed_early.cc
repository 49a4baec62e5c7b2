// A captured allocation is freed before its graph is launched, when there is no memory yet.
// CUDA: 11.4
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

int main() {
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  void* result;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&result, 4096, stream));  // EXPECT kind=graph_memory status=unreleased count=1
  OK(cudaStreamEndCapture(stream, &graph));
  // EXPECT error=invalid_release count=1
  if (!scenario::Fixed()) FAILS(cudaFreeAsync(result, stream));
  OK(cudaGraphInstantiate(&exec, graph, 0));
  OK(cudaGraphLaunch(exec, stream));
  FIX(cudaFreeAsync(result, stream));
  OK(cudaStreamSynchronize(stream));
  OK(cudaGraphExecDestroy(exec));
  OK(cudaGraphDestroy(graph));
  OK(cudaStreamDestroy(stream));
}
