// A cuSPARSE handle is forgotten.
// LINK: -lcusparse
#include "tests/scenarios/scenario.h"
#include "tests/sim/prototypes.h"

int main() {
  LibraryHandle* handle;
  // EXPECT kind=cusparse_handle status=unreleased api=cusparseCreate count=1
  OK(cusparseCreate(&handle));
  FIX(cusparseDestroy(handle));
}
