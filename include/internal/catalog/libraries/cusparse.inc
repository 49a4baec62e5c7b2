// cuSPARSE.
LIBRARY("cuSPARSE", kOwning, "libcusparse libcusparseLt", .prefix = "cusparse", .static_symbols = "cusparseCreate")
#define SONAMES "libcusparse.so.10.0", "libcusparse.so.10", "libcusparse.so.11", "libcusparse.so.12", \
  "libcusparse.so.13", "libcusparse.so.14"
RESULT(2, "allocation failed", kOutOfMemory)

PAIR(kCusparseHandle, "cusparse_handle", "cuSPARSE handle", cusparseCreate, (void**), cusparseDestroy)
