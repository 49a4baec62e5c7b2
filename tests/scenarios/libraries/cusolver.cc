// cuSOLVER handles are forgotten; the cuBLAS handle inside a dense one is not a second finding.
// LINK: -lcusolver
#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

int main() {
  LibraryHandle* handle;
  for (int i = 0; i < 3; ++i) {
    // EXPECT kind=cusolver_handle status=unreleased api=cusolverDnCreate count=2 owned_bytes>=1
    OK(cusolverDnCreate(&handle));
    if (i == 0 || scenario::Fixed()) OK(cusolverDnDestroy(handle));
  }
  // EXPECT kind=cusolver_handle status=unreleased api=cusolverSpCreate count=1
  OK(cusolverSpCreate(&handle));
  FIX(cusolverSpDestroy(handle));
}
