// Opens and closes the camera; closing frees the frame, so a memory checker sees no leak.
#include "camera_rig.h"

namespace {

constexpr size_t kFrameBytes = 1920 * 1080 * 3;

}  // namespace

CUresult CameraRig::Open() {
  if (const CUresult failure = cuInit(0)) return failure;
#if CUDA_VERSION >= 13000
  if (const CUresult failure = cuCtxCreate(&context_, nullptr, 0, 0)) return failure;
#else
  if (const CUresult failure = cuCtxCreate(&context_, 0, 0)) return failure;
#endif
  return cuMemAlloc(&frame_, kFrameBytes);
}

CUresult CameraRig::Capture(int exposure) {
  if (const CUresult failure = cuMemsetD8Async(frame_, exposure, kFrameBytes, nullptr)) return failure;
  return cuStreamSynchronize(nullptr);
}

void CameraRig::Close(bool destroy_context) {
  if (frame_ != 0) cuMemFree(frame_);
  if (context_ != nullptr && destroy_context) cuCtxDestroy(context_);
  frame_ = 0;
  context_ = nullptr;
}
