// Graphs and execs are forgotten through each call that makes one; a child node's copy is its parent's.
// LINK: -lcuda
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  CUgraph graph, clone, child;
  CUgraphNode node;
  // EXPECT kind=graph status=unreleased api=cudaGraphCreate count=1
  OK(cudaGraphCreate(&graph, 0));
  OK(cuGraphCreate(&child, 0));
  OK(cuGraphAddEmptyNode(&node, child, nullptr, 0));
  OK(cuGraphAddChildGraphNode(&node, graph, nullptr, 0, child));
  OK(cuGraphDestroy(child));
  OK(cuGraphChildGraphNodeGetGraph(node, &child));

  // EXPECT kind=graph status=unreleased api=cudaGraphClone count=1
  OK(cudaGraphClone(&clone, graph));
  FIX(cudaGraphDestroy(clone));
  // EXPECT kind=graph status=unreleased api=cuGraphClone count=1
  OK(cuGraphClone(&clone, graph));
  FIX(cuGraphDestroy(clone));

  CUgraphExec exec;
  // EXPECT kind=graph_exec status=unreleased api=cuGraphInstantiateWithFlags count=1
  OK(cuGraphInstantiateWithFlags(&exec, graph, 0));
  FIX(cuGraphExecDestroy(exec));
  // EXPECT kind=graph_exec status=unreleased api=cuGraphInstantiate count=1
  OK(cuGraphInstantiate_v2(&exec, graph, nullptr, nullptr, 0));
  FIX(cuGraphExecDestroy(exec));
  CUDA_GRAPH_INSTANTIATE_PARAMS params{};
  // EXPECT kind=graph_exec status=unreleased api=cuGraphInstantiateWithParams count=1
  OK(cuGraphInstantiateWithParams(&exec, graph, &params));
  FIX(cuGraphExecDestroy(exec));
  FIX(cudaGraphDestroy(graph));
}
