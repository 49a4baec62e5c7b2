// cuSOLVERMg, which reports name as a part of cuSOLVER.
LIBRARY("cuSOLVER", kOwning, "libcusolverMg", .prefix = "cusolverMg")
#define SONAMES "libcusolverMg.so.10", "libcusolverMg.so.11", "libcusolverMg.so.12", "libcusolverMg.so.13", \
  "libcusolverMg.so.14"
RESULT(2, "allocation failed", kOutOfMemory)

PAIR(cusolverMgHandle_t, "cuSOLVERMg handle", 0, cusolverMgCreate, 1, 0, cusolverMgDestroy)
HOOK(cusolverMgDeviceSelect, 3, kUses, cusolverMgHandle_t, 0)
HOOK(cusolverMgGetrf, 12, kUses, cusolverMgHandle_t, 0)
HOOK(cusolverMgGetrf_bufferSize, 10, kUses, cusolverMgHandle_t, 0)
HOOK(cusolverMgGetrs, 17, kUses, cusolverMgHandle_t, 0)
HOOK(cusolverMgGetrs_bufferSize, 15, kUses, cusolverMgHandle_t, 0)
HOOK(cusolverMgPotrf, 11, kUses, cusolverMgHandle_t, 0)
HOOK(cusolverMgPotrf_bufferSize, 9, kUses, cusolverMgHandle_t, 0)
HOOK(cusolverMgPotri, 11, kUses, cusolverMgHandle_t, 0)
HOOK(cusolverMgPotri_bufferSize, 9, kUses, cusolverMgHandle_t, 0)
HOOK(cusolverMgPotrs, 16, kUses, cusolverMgHandle_t, 0)
HOOK(cusolverMgPotrs_bufferSize, 14, kUses, cusolverMgHandle_t, 0)
HOOK(cusolverMgSyevd, 14, kUses, cusolverMgHandle_t, 0)
HOOK(cusolverMgSyevd_bufferSize, 12, kUses, cusolverMgHandle_t, 0)

PAIR(cudaLibMgGrid_t, "cuSOLVERMg device grid", kDescriptor, cusolverMgCreateDeviceGrid, 5, 0, cusolverMgDestroyGrid)
PAIR(cudaLibMgMatrixDesc_t, "cuSOLVERMg matrix descriptor", kDescriptor, cusolverMgCreateMatrixDesc, 7, 0, cusolverMgDestroyMatrixDesc)
