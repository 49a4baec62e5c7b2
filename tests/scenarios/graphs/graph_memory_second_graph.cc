// One graph allocates and another frees; the second is launched one time fewer.
// LINK: -lcuda
// CUDA: 11.4
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <initializer_list>

#include "tests/scenarios/descriptors.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  CUgraph producer, consumer;
  CUgraphNode node;
  CUDA_MEM_ALLOC_NODE_PARAMS message = scenario::AllocationNode(8192);
  OK(cuGraphCreate(&producer, 0));
  // EXPECT kind=graph_memory status=unreleased count=1 bytes=8192
  OK(cuGraphAddMemAllocNode(&node, producer, nullptr, 0, &message));
  OK(cuGraphCreate(&consumer, 0));
  OK(cuGraphAddMemFreeNode(&node, consumer, nullptr, 0, message.dptr));
  CUgraphExec produce, consume;
  OK(cuGraphInstantiateWithFlags(&produce, producer, 0));
  OK(cuGraphInstantiateWithFlags(&consume, consumer, 0));

  for (int i = 0; i < 3; ++i) {
    OK(cuGraphLaunch(produce, nullptr));
    if (i != 2 || scenario::Fixed()) OK(cuGraphLaunch(consume, nullptr));
  }
  OK(cuCtxSynchronize());
  for (CUgraphExec exec : {produce, consume}) OK(cuGraphExecDestroy(exec));
  for (CUgraph graph : {producer, consumer}) OK(cuGraphDestroy(graph));
}
