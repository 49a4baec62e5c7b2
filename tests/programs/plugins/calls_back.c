// Stands before the driver, and in place of cuFFT. Its calls first run a function that the program sets.
#include <dlfcn.h>

#include "tests/programs/program.h"

void (*inside_next_call)(void);

static void CallBack(void) {
  void (*callback)(void) = inside_next_call;
  inside_next_call = NULL;
  if (callback != NULL) callback();
}

CUresult cuMemAlloc(CUdeviceptr* memory, size_t bytes) {
  CallBack();
  return ((CUresult(*)(CUdeviceptr*, size_t))dlsym(RTLD_NEXT, "cuMemAlloc_v2"))(memory, bytes);
}

int cufftCreate(int* plan) {
  CallBack();
  *plan = 1;
  return 0;
}
