// cuBLASLt gives two callers the same handle. Each destroys it, and nothing is left.
// LINK: -lcublasLt
// BUILDS: static
#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

int main() {
  LibraryHandle *first, *second;
  OK(cublasLtCreate(&first));
  OK(cublasLtCreate(&second));
  OK(cublasLtDestroy(first));
  OK(cublasLtDestroy(second));
}
