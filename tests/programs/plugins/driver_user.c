// A plugin that links the driver and leaks BYTES each time it is called.
#include "tests/programs/program.h"

void Work(void) {
  UseCuda();
  Leak(BYTES);
}
