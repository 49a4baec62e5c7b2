// A buffer stays registered with cuFile.
// BUILDS: static
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/library_objects.h"
#include "tests/scenarios/optional_library.h"

int main() {
  OK(cudaFree(nullptr));
  void* cufile = OpenOrSkip("libcufile.so.0");
  void* buffer;
  OK(cudaMalloc(&buffer, 1 << 20));
  // EXPECT kind=library_object object_type=cuFileBuffer count=1 library=cuFile
  const int error = LOOK_UP(cufile, cuFileBufRegister)(buffer, 1 << 20, 0);
  if (error != 0) scenario::Skip("cuFile does not work here");
  FIX(LOOK_UP(cufile, cuFileBufDeregister)(buffer));
  OK(cudaFree(buffer));
}
