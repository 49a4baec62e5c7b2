// The graphics drivers.
LIBRARY("OpenGL or Vulkan", kOutsideCuda, "libnvidia-glcore libnvidia-eglcore")
