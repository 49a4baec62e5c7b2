// Another preload, which wraps a CUDA call and a C library call through RTLD_NEXT.
#include <dlfcn.h>

#include "tests/programs/program.h"

CUresult cuMemAlloc(CUdeviceptr* memory, size_t bytes) {
  dprintf(1, "interposed on %zu bytes\n", bytes);
  return ((CUresult(*)(CUdeviceptr*, size_t))dlsym(RTLD_NEXT, "cuMemAlloc_v2"))(memory, bytes);
}

void exit(int status) {
  dprintf(1, "interposed on exit\n");
  ((void (*)(int))dlsym(RTLD_NEXT, "exit"))(status);
  abort();
}
