// The Video Codec SDK and the Optical Flow SDK.
LIBRARY("video decoding", kOutsideCuda, "libnvcuvid")
LIBRARY("video encoding", kOutsideCuda, "libnvidia-encode")
LIBRARY("optical flow", kOutsideCuda, "libnvidia-opticalflow")
