// A frame that stays mapped is a finding for as long as its decoder lives.
// BUILDS: static
// ONLY: simulated
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/library_objects.h"
#include "tests/scenarios/optional_library.h"

int main() {
  OK(cudaFree(nullptr));
  void* nvdec = OpenOrSkip("libnvcuvid.so.1");
  DecoderSettings settings;
  void *kept, *ended;
  uint64_t frame;
  // EXPECT kind=library_object object_type=CUvideodecoder count=1
  OK(LOOK_UP(nvdec, cuvidCreateDecoder)(&kept, &settings));
  OK(LOOK_UP(nvdec, cuvidCreateDecoder)(&ended, &settings));
  OK(LOOK_UP(nvdec, cuvidMapVideoFrame64)(ended, 0, &frame, nullptr, nullptr));
  // EXPECT kind=library_object object_type=cuvidMappedFrame count=1
  OK(LOOK_UP(nvdec, cuvidMapVideoFrame64)(kept, 0, &frame, nullptr, nullptr));
  OK(LOOK_UP(nvdec, cuvidDestroyDecoder)(ended));
  FIX(LOOK_UP(nvdec, cuvidUnmapVideoFrame64)(kept, frame));
  FIX(LOOK_UP(nvdec, cuvidDestroyDecoder)(kept));
}
