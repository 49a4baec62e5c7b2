// A captured allocation comes alive at the launch, and outlives its graph and exec.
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
  // EXPECT kind=graph_memory status=unreleased api=cudaMallocAsync count=1 bytes=4096
  OK(cudaMallocAsync(&result, 4096, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&exec, graph, 0));

  OK(cudaGraphLaunch(exec, stream));
  OK(cudaFreeAsync(result, stream));
  OK(cudaGraphLaunch(exec, stream));
  OK(cudaStreamSynchronize(stream));
  OK(cudaGraphExecDestroy(exec));
  OK(cudaGraphDestroy(graph));
  FIX(cudaFree(result));
  OK(cudaStreamDestroy(stream));
}
