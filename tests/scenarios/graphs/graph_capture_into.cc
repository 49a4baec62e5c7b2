// Ending a capture into an existing graph gives that graph back, and makes no second one.
// LINK: -lcuda
// CUDA: 12.3
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  CUstream stream;
  OK(cuStreamCreate(&stream, 0));
  CUgraph graph, captured;
  CUdeviceptr scratch;
  // EXPECT kind=graph status=unreleased api=cuGraphCreate count=1
  OK(cuGraphCreate(&graph, 0));
  OK(cuStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, CU_STREAM_CAPTURE_MODE_GLOBAL));
  OK(cuMemAllocAsync(&scratch, 4096, stream));
  OK(cuMemFreeAsync(scratch, stream));
  OK(cuStreamEndCapture(stream, &captured));
  CHECK(captured == graph);
  FIX(cuGraphDestroy(graph));
  OK(cuStreamDestroy(stream));
}
