// Each launch of an auto-free exec frees what the last one made, so only the final one is forgotten.
// LINK: -lcuda
// CUDA: 11.4
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/scenarios/descriptors.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  CUgraph graph;
  CUgraphNode node;
  CUgraphExec exec;
  CUDA_MEM_ALLOC_NODE_PARAMS result = scenario::AllocationNode(8192);
  OK(cuGraphCreate(&graph, 0));
  // EXPECT kind=graph_memory status=unreleased api=cuGraphAddMemAllocNode count=1 bytes=8192
  OK(cuGraphAddMemAllocNode(&node, graph, nullptr, 0, &result));
  OK(cuGraphInstantiateWithFlags(&exec, graph, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH));
  OK(cuGraphDestroy(graph));

  for (int i = 0; i < 3; ++i) OK(cuGraphLaunch(exec, nullptr));
  OK(cuGraphLaunch(exec, nullptr));
  OK(cuCtxSynchronize());
  FIX(cuMemFree(result.dptr));
  OK(cuGraphExecDestroy(exec));
}
