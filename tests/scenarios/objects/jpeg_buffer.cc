// An nvJPEG object is stored through the last argument, and takes its memory later.
// BUILDS: static
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/library_objects.h"
#include "tests/scenarios/optional_library.h"

int main() {
  OK(cudaFree(nullptr));
  void* nvjpeg = OpenOrSkip("libnvjpeg.so.13");
  void *handle, *buffer;
  OK(LOOK_UP(nvjpeg, nvjpegCreateSimple)(&handle));
  // EXPECT kind=library_object object_type=nvjpegBufferDevice_t count=1 owned_bytes>=1048576
  OK(LOOK_UP(nvjpeg, nvjpegBufferDeviceCreate)(handle, nullptr, &buffer));
  OK(LOOK_UP(nvjpeg, nvjpegBufferDeviceResize)(buffer, 1 << 20, nullptr));
  FIX(LOOK_UP(nvjpeg, nvjpegBufferDeviceDestroy)(buffer));
  OK(LOOK_UP(nvjpeg, nvjpegDestroy)(handle));
}
