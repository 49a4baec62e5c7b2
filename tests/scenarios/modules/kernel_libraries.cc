// Kernel libraries are forgotten; they outlive a context, and their modules are not findings.
// LINK: -lcuda
#include <cuda.h>

#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/device_code.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cuInit(0));
  CUcontext context;
  OK(cuCtxCreate_v2(&context, 0, 0));
  CUlibrary from_data, from_file;
  // EXPECT kind=library status=unreleased api=cuLibraryLoadData count=1
  OK(cuLibraryLoadData(&from_data, scenario::kPtx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  // EXPECT kind=library status=unreleased api=cuLibraryLoadFromFile count=1
  OK(cuLibraryLoadFromFile(&from_file, scenario::WritePtxFile(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  CUmodule module;
  OK(cuLibraryGetModule(&module, from_data));
  OK(cuCtxDestroy(context));
  FIX(cuLibraryUnload(from_data));
  FIX(cuLibraryUnload(from_file));
}
