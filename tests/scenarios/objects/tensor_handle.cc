// A cuTENSOR handle is forgotten.
// BUILDS: static
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/library_objects.h"
#include "tests/scenarios/optional_library.h"

int main() {
  OK(cudaFree(nullptr));
  void* cutensor = OpenOrSkip("libcutensor.so.2");
  void* handle;
  // EXPECT kind=library_object object_type=cutensorHandle_t count=1
  OK(LOOK_UP(cutensor, cutensorCreate)(&handle));
  FIX(LOOK_UP(cutensor, cutensorDestroy)(handle));
}
