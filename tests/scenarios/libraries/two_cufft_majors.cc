// A program and its plugin link different cuFFT versions, which give out the same handle values.
// ONLY: simulated
// LINK: -lcufft
// PLUGIN: -lcufft11
#include <cufft.h>
#include <dlfcn.h>

#include "tests/scenarios/scenario.h"

#ifdef PLUGIN
extern "C" cufftHandle StartFilter() {
  cufftHandle plan;
  // EXPECT kind=cufft_plan status=unreleased api=cufftPlan1d count=1
  OK(cufftPlan1d(&plan, 256, CUFFT_C2C, 1));
  return plan;
}

extern "C" cufftResult StopFilter(cufftHandle plan) { return cufftDestroy(plan); }
#else
int main(int, char** argv) {
  void* plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  CHECK(plugin != nullptr);
  const auto start = reinterpret_cast<cufftHandle (*)()>(dlsym(plugin, "StartFilter"));
  const auto stop = reinterpret_cast<cufftResult (*)(cufftHandle)>(dlsym(plugin, "StopFilter"));

  cufftHandle own;
  OK(cufftPlan2d(&own, 16, 16, CUFFT_C2C));
  const cufftHandle filter = start();
  RETURNS(own, filter);
  OK(cufftDestroy(own));
  FIX(stop(filter));
}
#endif
