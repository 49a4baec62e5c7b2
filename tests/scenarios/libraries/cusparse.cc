// A cuSPARSE handle is forgotten.
// LINK: -lcusparse
#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

int main() {
  LibraryHandle* handle;
  // EXPECT kind=cusparse_handle status=unreleased api=cusparseCreate count=1
  OK(cusparseCreate(&handle));
  FIX(cusparseDestroy(handle));
}
