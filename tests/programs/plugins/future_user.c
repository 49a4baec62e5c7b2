// A plugin that reaches a version of cuMemAlloc which cudaledger does not know, through each door.
#include <dlfcn.h>

#include "tests/programs/program.h"

typedef CUresult Allocate(size_t bytes, CUdeviceptr* memory);
Allocate cuMemAlloc_v9;

void ByLink(void) {
  UseCuda();
  CUdeviceptr memory = 0;
  REQUIRE(cuMemAlloc_v9(77, &memory) == CUDA_SUCCESS && memory == 77);
}

static void Use(void* allocate) {
  UseCuda();
  CUdeviceptr memory = 0;
  REQUIRE(allocate != NULL && ((Allocate*)allocate)(77, &memory) == CUDA_SUCCESS && memory == 77);
}

void ByDlsym(void) { Use(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuMemAlloc_v9")); }

void ByResolver(void) {
  void* allocate = NULL;
  CU(cuGetProcAddress("cuMemAlloc", &allocate, 99000, 0, NULL));
  Use(allocate);
}
