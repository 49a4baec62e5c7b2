// A decoder is one finding, with the memory that the driver took for it unseen.
// LINK: -lcuda
// BUILDS: static
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/library_objects.h"
#include "tests/scenarios/optional_library.h"

int main() {
  OK(cudaFree(nullptr));
  void* nvdec = OpenOrSkip("libnvcuvid.so.1");
  CUcontext context;
  OK(cuCtxGetCurrent(&context));
  void *lock, *decoder;
  // EXPECT kind=library_object object_type=CUvideoctxlock count=1
  OK(LOOK_UP(nvdec, cuvidCtxLockCreate)(&lock, context));
  FIX(LOOK_UP(nvdec, cuvidCtxLockDestroy)(lock));
  DecoderSettings settings;
  // EXPECT kind=library_object object_type=CUvideodecoder count=1 owned_bytes>=8388608
  OK(LOOK_UP(nvdec, cuvidCreateDecoder)(&decoder, &settings));
  FIX(LOOK_UP(nvdec, cuvidDestroyDecoder)(decoder));
}
