// cuBLAS.
LIBRARY("cuBLAS", kOwning, "libcublas libcublasmp libcublasMp", .prefix = "cublas",
        .static_symbols = "cublasCreate cublasCreate_v2")
#define SONAMES "libcublas.so.10.0", "libcublas.so.10", "libcublas.so.11", "libcublas.so.12", \
  "libcublas.so.13", "libcublas.so.14", "libcublas.so.15"
RESULT(3, "allocation failed", kOutOfMemory)

KIND(kCublasHandle, "cublas_handle", "cuBLAS handle", "cuBLAS handles", kLibraryHandle, nullptr, "cublasDestroy")
HOOK(cublasCreate, _v2, (void**), CreatesOwner<kCublasHandle>)
HOOK(cublasDestroy, _v2, (void*), ReleasesOwner<kCublasHandle>)
PAIR(kCublasXtHandle, "cublasxt_handle", "cuBLASXt handle", cublasXtCreate, (void**), cublasXtDestroy)
