// A simulated cuBLASLt, whose handle owns nothing on the device.
#include "tests/fake_cuda/libraries/library_handle.h"

int cublasLtCreate(LibraryHandle** handle) { return cudasim::CreateHandle("cublasLtCreate", handle, {}); }

int cublasLtDestroy(LibraryHandle* handle) { return cudasim::DestroyHandle("cublasLtDestroy", handle); }
