// A library that calls CUDA before the preload's constructor, and after its destructor.
#include "tests/programs/program.h"

static CUdeviceptr memory;

__attribute__((constructor)) static void Construct(void) {
  UseCuda();
  CU(cuMemAlloc(&memory, 40));
}

__attribute__((destructor)) static void Destruct(void) {
  dprintf(2, "the library's destructor: %d\n", cuMemFree(memory));
}

void UseEarlyLibrary(void) { REQUIRE(memory != 0); }
