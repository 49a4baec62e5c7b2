// The four-argument resolver, and the resolver that it gives when asked for itself, hand out tracked calls.
// CUDA: 11.4
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <initializer_list>

#include "tests/scenarios/scenario.h"

using Resolver = CUresult (*)(const char* name, void** address, int version, cuuint64_t flags);

template <typename Function>
static Function Resolve(Resolver resolver, const char* name) {
  void* address = nullptr;
  OK(resolver(name, &address, 11030, 0));
  return reinterpret_cast<Function>(address);
}

int main() {
  OK(cudaFree(nullptr));
  const auto first = reinterpret_cast<Resolver>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress"));
  CHECK(first != nullptr);
  for (const Resolver resolver : {first, Resolve<Resolver>(first, "cuGetProcAddress")}) {
    CUevent event;
    // EXPECT kind=event status=unreleased api=cuEventCreate count=2
    OK(Resolve<decltype(&cuEventCreate)>(resolver, "cuEventCreate")(&event, 0));
    FIX(Resolve<decltype(&cuEventDestroy)>(resolver, "cuEventDestroy")(event));
  }
}
