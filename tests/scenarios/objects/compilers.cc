// A program and two linkers are forgotten. Two of their destroy calls take a pointer.
// LINK: -lcuda -lnvrtc -lnvJitLink
// BUILDS: static
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/library_objects.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  void* object;
  // EXPECT kind=library_object object_type=nvrtcProgram count=1
  OK(nvrtcCreateProgram(&object, "", "empty.cu", 0, nullptr, nullptr));
  FIX(nvrtcDestroyProgram(&object));
  const char* option = "-arch=sm_80";
  // EXPECT kind=library_object object_type=nvJitLinkHandle count=1 api=nvJitLinkCreate
  OK(__nvJitLinkCreate_13_0(&object, 1, &option));
  FIX(__nvJitLinkDestroy_13_0(&object));
  CUlinkState linker;
  // EXPECT kind=library_object object_type=CUlinkState count=1
  OK(cuLinkCreate(0, nullptr, nullptr, &linker));
  FIX(cuLinkDestroy(linker));
}
