// The program's own fat binary is a finding, although an old runtime loads its kernels with the same call.
// ONLY: simulated
// LINK: -lcuda
// CUDA: 10.0
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaLaunchKernel("kernel", dim3(), dim3(), nullptr, 0, nullptr));
  CUmodule module;
  // EXPECT kind=module status=unreleased api=cuModuleLoadFatBinary count=1
  OK(cuModuleLoadFatBinary(&module, "fat binary"));
  FIX(cuModuleUnload(module));
}
