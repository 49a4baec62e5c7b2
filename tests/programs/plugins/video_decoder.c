// Stands in for libnvcuvid, which takes GPU memory without CUDA's allocation calls.
#include <dlfcn.h>

#include "tests/programs/program.h"

// As the real one does, it looks up old names that it never calls, and releases a handle that it made
// through a table of the driver's own.
void cuvidCreateDecoder(void) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  REQUIRE(dlsym(driver, "cuMemAlloc") != NULL && dlsym(driver, "cuMemFree") != NULL);
  CUevent (*make_unseen)(void) = (CUevent(*)(void))dlsym(driver, "CudaSimMakeEventUnseen");
  CU(cuEventDestroy(make_unseen()));
  KEEP_FRAME();
}
