// A camera with a CUDA context of its own and one frame buffer.
#pragma once

#include <cuda.h>

class CameraRig {
 public:
  CUresult Open();
  CUresult Capture(int exposure);

  // The fix is to pass true.
  void Close(bool destroy_context);

 private:
  CUcontext context_ = nullptr;
  CUdeviceptr frame_ = 0;
};
