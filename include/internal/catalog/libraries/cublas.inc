// cuBLAS.
LIBRARY("cuBLAS", kOwning, "libcublas libcublasmp libcublasMp", .prefix = "cublas",
        .static_symbols = "cublasCreate cublasCreate_v2",
        .unhooked_creates = "cublasMpCreate cublasMpGridCreate cublasMpMalloc")
#define SONAMES "libcublas.so.10.0", "libcublas.so.10", "libcublas.so.11", "libcublas.so.12", \
  "libcublas.so.13", "libcublas.so.14", "libcublas.so.15"
RESULT(3, "allocation failed", kOutOfMemory)

KIND(kCublasHandle, "cublas_handle", "cuBLAS handle", "cuBLAS handles", kLibraryHandle, nullptr, "cublasDestroy")
HOOK_AS(cublasCreate, cublasCreate_v2, 1, kCreates, kCublasHandle, 0)
HOOK_AS(cublasDestroy, cublasDestroy_v2, 1, kReleases, kCublasHandle, 0)

KIND(kCublasXtHandle, "cublasxt_handle", "cuBLASXt handle", "cuBLASXt handles", kLibraryHandle, nullptr, "cublasXtDestroy")
HOOK(cublasXtCreate, 1, kCreates, kCublasXtHandle, 0)
HOOK(cublasXtDestroy, 1, kReleases, kCublasXtHandle, 0)
