// NVRTC, which compiles kernels at run time.
LIBRARY("NVRTC", kOwning, "libnvrtc libnvrtc.alt", .prefix = "nvrtc")
#define SONAMES "libnvrtc.so.10.0", "libnvrtc.so.10.1", "libnvrtc.so.10.2", "libnvrtc.so.11.0", "libnvrtc.so.11.1", \
  "libnvrtc.so.11.2", "libnvrtc.so.12", "libnvrtc.so.13", "libnvrtc.so.14", "libnvrtc.so.15", \
  "libnvrtc.alt.so.12", "libnvrtc.alt.so.13"
RESULT(1, "out of memory")

OBJECT(nvrtcProgram, "NVRTC program", 0, nvrtcDestroyProgram)
HOOK(nvrtcCreateProgram, 6, kCreates, nvrtcProgram, 0)
HOOK(nvrtcDestroyProgram, 1, kReleasesThroughPointer, nvrtcProgram, 0)
