// Memory taken during a capture belongs to the graph, and the preload must leave the capture valid.
// CUDA: 11.4
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

int main() {
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  for (int i = 0; i < 3; ++i) {
    void* scratch;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaEvent_t event;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&scratch, 4096, stream));
    OK(cudaEventCreate(&event));
    OK(cudaMemsetAsync(scratch, 0, 4096, stream));
    OK(cudaFreeAsync(scratch, stream));
    // EXPECT kind=graph status=unreleased api=cudaStreamEndCapture count=2
    OK(cudaStreamEndCapture(stream, &graph));
    // EXPECT kind=graph_exec status=unreleased count=1
    OK(cudaGraphInstantiate(&exec, graph, 0));
    OK(cudaGraphLaunch(exec, stream));
    OK(cudaStreamSynchronize(stream));
    OK(cudaEventDestroy(event));
    if (i != 0 || scenario::Fixed()) OK(cudaGraphExecDestroy(exec));
    if (i == 1 || scenario::Fixed()) OK(cudaGraphDestroy(graph));
  }
  OK(cudaStreamDestroy(stream));
}
