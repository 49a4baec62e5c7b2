// A child graph moved into its parent is no longer the program's to destroy, and may allocate.
// LINK: -lcuda
// CUDA: 12.9
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/scenarios/descriptors.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  CUgraph parent, child;
  CUgraphNode node;
  CUDA_MEM_ALLOC_NODE_PARAMS result = scenario::AllocationNode(8192);
  OK(cuGraphCreate(&child, 0));
  // EXPECT kind=graph_memory status=unreleased count=1 bytes=8192
  OK(cuGraphAddMemAllocNode(&node, child, nullptr, 0, &result));

  CUgraphNodeParams params{};
  params.type = CU_GRAPH_NODE_TYPE_GRAPH;
  params.graph = {child, CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE};
  OK(cuGraphCreate(&parent, 0));
  OK(cuGraphAddNode_v2(&node, parent, nullptr, nullptr, 0, &params));

  CUgraphExec exec;
  OK(cuGraphInstantiateWithFlags(&exec, parent, 0));
  OK(cuGraphLaunch(exec, nullptr));
  OK(cuCtxSynchronize());
  FIX(cuMemFree(result.dptr));
  OK(cuGraphExecDestroy(exec));
  OK(cuGraphDestroy(parent));
}
