// A descriptor of each of five libraries is forgotten.
// LINK: -lcublasLt -lcudnn -lcusolver -lcusolverMg -lcusparse
// BUILDS: static
#include <cuda_runtime_api.h>

#include <initializer_list>

#include "tests/fake_cuda/library_objects.h"
#include "tests/scenarios/scenario.h"

int main() {
  OK(cudaFree(nullptr));
  void* object;
  // EXPECT kind=library_object object_type=cublasLtMatrixLayout_t count=1 library=cuBLAS
  OK(cublasLtMatrixLayoutCreate(&object, CUDA_R_32F, 4, 4, 4));
  FIX(cublasLtMatrixLayoutDestroy(object));
  // EXPECT kind=library_object object_type=cudnnTensorDescriptor_t count=1 made=1
  OK(cudnnCreateTensorDescriptor(&object));
  FIX(cudnnDestroyTensorDescriptor(object));
  for (const int type : {kCudnnTensor, kCudnnExecutionPlan}) {
    // EXPECT kind=library_object object_type=cudnnBackendDescriptor_t count=2
    OK(cudnnBackendCreateDescriptor(type, &object));
    FIX(cudnnBackendDestroyDescriptor(object));
  }
  // EXPECT kind=library_object object_type=gesvdjInfo_t count=1 library=cuSOLVER
  OK(cusolverDnCreateGesvdjInfo(&object));
  FIX(cusolverDnDestroyGesvdjInfo(object));
  const int device = 0;
  // EXPECT kind=library_object object_type=cudaLibMgGrid_t count=1
  OK(cusolverMgCreateDeviceGrid(&object, 1, 1, &device, 0));
  FIX(cusolverMgDestroyGrid(object));

  void* values;
  OK(cudaMalloc(&values, 4096));
  // EXPECT kind=library_object object_type=cusparseSpMatDescr_t count=1 api=cusparseCreateCsr
  OK(cusparseCreateCsr(&object, 4, 4, 4, values, values, values, 2, 2, 1, CUDA_R_64F));
  FIX(cusparseDestroySpMat(object));
  OK(cudaFree(values));
}
