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

void OnlyLookUp(void) {
  void* allocate = NULL;
  UseCuda();
  CU(cuGetProcAddress("cuMemAlloc", &allocate, 99000, 0, NULL));
  REQUIRE(allocate != NULL && dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuMemAlloc_v9") != NULL);
}

void WithManyArguments(void) {
  UseCuda();
  typedef double Sum(long, long, long, long, long, long, long, long, long, double, double);
  Sum* sum = (Sum*)dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuMemAlloc_v10");
  REQUIRE(sum(1, 2, 3, 4, 5, 6, 7, 8, 9, 0.5, 0.25) == 123456789.25);
}

void ByResolver(void) {
  void* allocate = NULL;
  CU(cuGetProcAddress("cuMemAlloc", &allocate, 99000, 0, NULL));
  Use(allocate);
}
