// cuBLASLt, which reports name as a part of cuBLAS.
LIBRARY("cuBLAS", kOwning, "libcublasLt", .prefix = "cublasLt")
#define SONAMES "libcublasLt.so.10", "libcublasLt.so.11", "libcublasLt.so.12", "libcublasLt.so.13", \
  "libcublasLt.so.14", "libcublasLt.so.15"
RESULT(3, "allocation failed", kOutOfMemory)

PAIR(kCublasLtHandle, "cublaslt_handle", "cuBLASLt handle", cublasLtCreate, (void**), cublasLtDestroy)
