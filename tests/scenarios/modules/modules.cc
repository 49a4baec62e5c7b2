// Modules loaded from PTX are forgotten.
// LINK: -lcuda
// CUDA: 10.0
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "tests/scenarios/device_code.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  CUmodule module;
  // EXPECT kind=module status=unreleased api=cuModuleLoadData count=1
  OK(cuModuleLoadData(&module, scenario::kPtx));
  FIX(cuModuleUnload(module));
  // EXPECT kind=module status=unreleased api=cuModuleLoadDataEx count=1
  OK(cuModuleLoadDataEx(&module, scenario::kPtx, 0, nullptr, nullptr));
  FIX(cuModuleUnload(module));
  // EXPECT kind=module status=unreleased api=cuModuleLoad count=1
  OK(cuModuleLoad(&module, scenario::WritePtxFile()));
  FIX(cuModuleUnload(module));
}
