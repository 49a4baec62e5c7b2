// Children forked after CUDA started cannot use it, and their exits must not mark the parent's ledger.
// LINK: -lcuda
// SIGNAL: SIGKILL
// CUDA: 10.0
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <unistd.h>

#include <csignal>
#include <initializer_list>

#include "tests/scenarios/child_process.h"
#include "tests/scenarios/scenario.h"

static void ForkAndExit() {
  const pid_t child = fork();
  if (child == 0) {
    RETURNS(CUDA_ERROR_NOT_INITIALIZED, cuCtxSynchronize());
    _exit(0);
  }
  scenario::WaitForSuccess(child);
}

// This is what a failed subprocess.run does in Python.
[[gnu::noinline]] static void VforkAndExit() {
  const pid_t child = vfork();
  if (child == 0) _exit(0);
  scenario::WaitForSuccess(child);
}

int main() {
  void* buffer;
  for (const auto spawn : {ForkAndExit, VforkAndExit}) {
    // EXPECT kind=device_memory status=unreleased count=2 bytes=200
    OK(cudaMalloc(&buffer, 100));
    spawn();
    FIX(cudaFree(buffer));
  }
  std::raise(SIGKILL);
}
