// An analysis object owns what a later call on it allocates.
// LINK: -lcusparse
// BUILDS: static
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/library_objects.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  constexpr int kRows = 4;
  LibraryHandle* handle;
  void *memory, *matrix, *analysis;
  OK(cusparseCreate(&handle));
  OK(cusparseCreateMatDescr(&matrix));
  OK(cudaMallocHost(&memory, 1 << 20));
  auto* index = static_cast<int*>(memory);
  for (int row = 0; row <= kRows; ++row) index[row] = row;
  auto* values = static_cast<float*>(memory) + 256;
  // EXPECT kind=library_object object_type=csrilu02Info_t count=1 owned_bytes>=1
  OK(cusparseCreateCsrilu02Info(&analysis));
  int bytes = 0;
  OK(cusparseScsrilu02_bufferSize(handle, kRows, kRows, matrix, values, index, index, analysis, &bytes));
  OK(cusparseScsrilu02_analysis(handle, kRows, kRows, matrix, values, index, index, analysis, 1,
                                values + 256));
  FIX(cusparseDestroyCsrilu02Info(analysis));
  OK(cudaFreeHost(memory));
  OK(cusparseDestroyMatDescr(matrix));
  OK(cusparseDestroy(handle));
}
