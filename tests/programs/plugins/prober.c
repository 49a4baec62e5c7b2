// A plugin whose look-ups depend on who is asking, and which probes for CUDA with a weak reference.
#include <dlfcn.h>

#include "tests/programs/program.h"

#pragma weak cuInit

int OnlyInThisScope(void) { return 1; }

// Hides the C library's, within this plugin's scope.
int getpagesize(void) { return -1; }

void LookAround(void) {
  REQUIRE(dlsym(RTLD_DEFAULT, "OnlyInThisScope") != NULL);
  REQUIRE(dlsym(RTLD_NEXT, "OnlyInThisScope") == NULL);
  dprintf(1, "%s\n", dlerror());
  int (*next)(void) = (int (*)(void))dlsym(RTLD_NEXT, "getpagesize");
  REQUIRE(next != NULL && next() > 0);
}

void Probe(void) {
  dprintf(1, "CUDA is %s\n", cuInit != NULL && cuInit(0) == CUDA_SUCCESS ? "there" : "absent");
}
