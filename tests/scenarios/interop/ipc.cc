// A second process opens a buffer three times and closes it once, and forgets a shared event.
// PROCESSES: 2
// CUDA: 10.0
#include <cuda_runtime_api.h>

#include "tests/scenarios/child_process.h"
#include "tests/scenarios/scenario.h"

struct Shared {
  cudaIpcMemHandle_t buffer;
  cudaIpcEventHandle_t event;
};

static void Consume(const Shared& shared) {
  void* buffer;
  for (int i = 0; i < 3; ++i) {
    // EXPECT kind=ipc_memory status=unreleased api=cudaIpcOpenMemHandle count=2
    OK(cudaIpcOpenMemHandle(&buffer, shared.buffer, cudaIpcMemLazyEnablePeerAccess));
    if (i == 1 || scenario::Fixed()) OK(cudaIpcCloseMemHandle(buffer));
  }
  cudaEvent_t event;
  // EXPECT kind=event status=unreleased api=cudaIpcOpenEventHandle count=1
  OK(cudaIpcOpenEventHandle(&event, shared.event));
  FIX(cudaEventDestroy(event));
}

int main(int, char** argv) {
  if (scenario::IsChild()) {
    Consume(scenario::ReadFromParent<Shared>());
    return 0;
  }
  void* buffer;
  cudaEvent_t event;
  Shared shared;
  OK(cudaMalloc(&buffer, 2 << 20));
  OK(cudaEventCreateWithFlags(&event, cudaEventInterprocess | cudaEventDisableTiming));
  OK(cudaIpcGetMemHandle(&shared.buffer, buffer));
  OK(cudaIpcGetEventHandle(&shared.event, event));
  scenario::RunChild(argv[0], shared);
  OK(cudaEventDestroy(event));
  OK(cudaFree(buffer));
}
