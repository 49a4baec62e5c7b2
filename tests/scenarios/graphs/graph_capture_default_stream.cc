// With per-thread default streams the null stream can capture, and what it allocates then is not alive.
// BUILDS: per-thread
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

int main() {
  void* scratch;
  cudaGraph_t graph;
  OK(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&scratch, 4096, nullptr));
  OK(cudaStreamEndCapture(nullptr, &graph));
  OK(cudaGraphDestroy(graph));
}
