// The Optical Flow SDK.
LIBRARY("optical flow", kOutsideCuda, "libnvidia-opticalflow")
