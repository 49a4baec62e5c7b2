// cuBLASLt, which reports name as a part of cuBLAS.
LIBRARY("cuBLAS", kOwning, "libcublasLt", .prefix = "cublasLt")
#define SONAMES "libcublasLt.so.10", "libcublasLt.so.11", "libcublasLt.so.12", "libcublasLt.so.13", \
  "libcublasLt.so.14", "libcublasLt.so.15"
RESULT(3, "allocation failed", kOutOfMemory)

KIND(kCublasLtHandle, "cublaslt_handle", "cuBLASLt handle", "cuBLASLt handles", kLibraryHandle, nullptr, "cublasLtDestroy")
HOOK(cublasLtCreate, 1, kCreates, kCublasLtHandle, 0)
HOOK(cublasLtDestroy, 1, kReleases, kCublasLtHandle, 0)

PAIR(cublasLtMatrixLayout_t, "cuBLASLt matrix layout", kDescriptor, cublasLtMatrixLayoutCreate, 5, 0, cublasLtMatrixLayoutDestroy)
HOOK(cublasLtGroupedMatrixLayoutCreate, 6, kCreates, cublasLtMatrixLayout_t, 0)
PAIR(cublasLtMatmulDesc_t, "cuBLASLt matmul descriptor", kDescriptor, cublasLtMatmulDescCreate, 3, 0, cublasLtMatmulDescDestroy)
PAIR(cublasLtMatrixTransformDesc_t, "cuBLASLt transform descriptor", kDescriptor, cublasLtMatrixTransformDescCreate, 2, 0, cublasLtMatrixTransformDescDestroy)
PAIR(cublasLtEmulationDesc_t, "cuBLASLt emulation descriptor", kDescriptor, cublasLtEmulationDescCreate, 1, 0, cublasLtEmulationDescDestroy)
PAIR(cublasLtMatmulPreference_t, "cuBLASLt matmul preference", kDescriptor, cublasLtMatmulPreferenceCreate, 1, 0, cublasLtMatmulPreferenceDestroy)
