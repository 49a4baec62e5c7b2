// An NVENC session is opened through its table of functions, and takes its memory later.
// BUILDS: static
// ONLY: simulated
#include <cuda_runtime_api.h>

#include "tests/fake_cuda/library_objects.h"
#include "tests/scenarios/optional_library.h"

int main() {
  OK(cudaFree(nullptr));
  EncoderFunctions nvenc{};
  OK(LOOK_UP(OpenOrSkip("libnvidia-encode.so.1"), NvEncodeAPICreateInstance)(&nvenc));
  void* session;
  // EXPECT kind=library_object object_type=nvEncSession count=1 owned_bytes>=25165824
  OK(nvenc.open(nullptr, &session));
  OK(nvenc.initialize(session, nullptr));
  FIX(nvenc.destroy(session));
}
