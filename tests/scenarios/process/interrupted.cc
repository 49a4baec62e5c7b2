// Ctrl-C ends the process while it holds a stream.
// SIGNAL: SIGINT
#include <cuda_runtime_api.h>

#include <csignal>

#include "tests/scenarios/scenario.h"

int main() {
  // A shell starts background jobs with SIGINT ignored.
  std::signal(SIGINT, SIG_DFL);
  cudaStream_t stream;
  // EXPECT kind=stream status=unreleased count=1
  OK(cudaStreamCreate(&stream));
  FIX(cudaStreamDestroy(stream));
  std::raise(SIGINT);
}
