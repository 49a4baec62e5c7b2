// A pipeline loads a tracker plugin with RTLD_LOCAL and unloads it before exit; only the plugin links cuFFT.
// PLUGIN: -lcufft
// CUDA: 10.0
#include <cuda_runtime_api.h>
#include <cufft.h>
#include <dlfcn.h>

#include "tests/scenarios/scenario.h"

#ifdef PLUGIN
extern "C" void StartTracker(int size) {
  cufftHandle forward, inverse;
  OK(cufftPlan2d(&forward, size, size, CUFFT_R2C));
  // EXPECT kind=cufft_plan status=unreleased count=2
  OK(cufftPlan2d(&inverse, size, size, CUFFT_C2R));
  OK(cufftDestroy(forward));
  FIX(cufftDestroy(inverse));
}
#else
int main(int, char** argv) {
  OK(cudaFree(nullptr));
  void* plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  CHECK(plugin != nullptr);
  auto* start = reinterpret_cast<void (*)(int)>(dlsym(plugin, "StartTracker"));
  start(64);
  start(128);
  OK(dlclose(plugin));
}
#endif
