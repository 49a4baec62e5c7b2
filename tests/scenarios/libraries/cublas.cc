// A forgotten cuBLAS or cuBLASLt handle is one finding, with the memory and events inside it listed under it.
// LINK: -lcublas -lcublasLt
#include "tests/fake_cuda/prototypes.h"
#include "tests/scenarios/scenario.h"

int main() {
  for (int i = 0; i < 3; ++i) {
    LibraryHandle *blas, *light;
    // EXPECT kind=cublas_handle status=unreleased api=cublasCreate count=2 bytes=0 owned_bytes>=262144
    OK(cublasCreate_v2(&blas));
    // EXPECT kind=cublaslt_handle status=unreleased api=cublasLtCreate count=2
    OK(cublasLtCreate(&light));
    if (i != 0 && !scenario::Fixed()) continue;
    OK(cublasLtDestroy(light));
    OK(cublasDestroy_v2(blas));
  }
}
