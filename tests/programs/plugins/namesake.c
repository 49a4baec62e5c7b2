// A library with a cublasCreate_v2 of its own, which gives NUMBER as the handle.
#include <dlfcn.h>

#include "tests/programs/program.h"

int cublasCreate_v2(long* handle) {
  *handle = NUMBER;
  return 0;
}

void Work(void) {
  long linked = 0;
  long looked_up = 0;
  int (*create)(long*) = (int (*)(long*))dlsym(RTLD_DEFAULT, "cublasCreate_v2");
  REQUIRE(cublasCreate_v2(&linked) == 0 && create != NULL && create(&looked_up) == 0);
  dprintf(1, "library %d reached %ld and %ld\n", NUMBER, linked, looked_up);
}
