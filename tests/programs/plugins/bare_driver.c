// A driver with no lock and no memory, which hides no race and can be interrupted anywhere. It also has a
// cuMemAlloc from the future.
#include <cuda.h>
#include <stdint.h>
#include <string.h>

static _Thread_local CUcontext current;

static uintptr_t NewHandle(void) {
  static uintptr_t last;
  return __atomic_add_fetch(&last, 256, __ATOMIC_RELAXED);
}

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
CUresult cuEventDestroy(CUevent) { return CUDA_SUCCESS; }
CUresult cuMemFree(CUdeviceptr) { return CUDA_SUCCESS; }

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  *context = (CUcontext)8;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  current = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = current;
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  *event = (CUevent)NewHandle();
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* memory, size_t bytes) {
  *memory = NewHandle();
  return bytes >> 32 == 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

// Its parameters are in another order, so a wrapper that took it for the present one would crash.
CUresult cuMemAlloc_v9(size_t bytes, CUdeviceptr* memory) {
  *memory = bytes;
  return CUDA_SUCCESS;
}

// Its arguments are in every register that takes an integer, on the stack, and in floating-point registers.
double cuMemAlloc_v10(long a, long b, long c, long d, long e, long f, long g, long h, long i, double x,
                      double y) {
  const long digits[] = {a, b, c, d, e, f, g, h, i};
  long number = 0;
  for (int at = 0; at < 9; ++at) number = 10 * number + digits[at];
  return (double)number + x - y;
}

CUresult cuGetProcAddress(const char* name, void** function, int, cuuint64_t,
                          CUdriverProcAddressQueryResult*) {
  *function = strcmp(name, "cuMemAlloc") == 0 ? (void*)cuMemAlloc_v9 : NULL;
  return CUDA_SUCCESS;
}
