// The GPU poller queries pools and graph memory on its own thread. That must not end a global capture.
// CUDA: 11.4
#include <cuda_runtime_api.h>
#include <unistd.h>

#include "tests/scenarios/scenario.h"

int main() {
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  for (int round = 0; round < 3; ++round) {
    void* outside;
    void* inside;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    OK(cudaMallocAsync(&outside, 4096, stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&inside, 4096, stream));
    usleep(40'000);
    OK(cudaFreeAsync(inside, stream));
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&exec, graph, 0));
    OK(cudaGraphLaunch(exec, stream));
    OK(cudaFreeAsync(outside, stream));
    OK(cudaStreamSynchronize(stream));
    OK(cudaGraphExecDestroy(exec));
    OK(cudaGraphDestroy(graph));
  }
  OK(cudaStreamDestroy(stream));
}
