// Forgotten cuBLASXt handles are one finding.
// LINK: -lcublas
#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

int main() {
  for (int i = 0; i < 3; ++i) {
    LibraryHandle* handle;
    // EXPECT kind=cublasxt_handle status=unreleased api=cublasXtCreate count=2
    OK(cublasXtCreate(&handle));
    if (i == 0 || scenario::Fixed()) OK(cublasXtDestroy(handle));
  }
}
