// A plugin that uses the runtime is loaded and unloaded three times, and forgets a buffer each time.
// PLUGIN: -ldl
// CUDA: 10.0
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "tests/scenarios/scenario.h"

#ifdef PLUGIN
extern "C" void Filter() {
  void* buffer;
  // EXPECT kind=device_memory status=unreleased api=cudaMalloc count=3 bytes=300
  OK(cudaMalloc(&buffer, 100));
  FIX(cudaFree(buffer));
}
#else
int main(int, char** argv) {
  OK(cudaFree(nullptr));
  for (int round = 0; round < 3; ++round) {
    void* plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    CHECK(plugin != nullptr);
    reinterpret_cast<void (*)()>(dlsym(plugin, "Filter"))();
    OK(dlclose(plugin));
  }
}
#endif
