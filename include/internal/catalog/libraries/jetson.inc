// Jetson's multimedia libraries.
LIBRARY("Jetson buffers", kOutsideCuda, "libnvbufsurface libnvbuf_utils")
LIBRARY("Jetson cameras", kOutsideCuda, "libnvargus libnvargus_socketclient")
LIBRARY("Jetson video", kOutsideCuda, "libnvv4l2")
