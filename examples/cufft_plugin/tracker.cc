// A correlation tracker that makes two cuFFT plans for each object, and without the fix destroys one.
#include <cufft.h>

#include "tracker_plugin.h"

class Tracker {
 public:
  bool Start() {
    if (cufftPlan1d(&forward_, kPoints, CUFFT_C2C, 1) != CUFFT_SUCCESS) return false;
    if (cufftPlan1d(&inverse_, kPoints, CUFFT_C2C, 1) == CUFFT_SUCCESS) return true;
    cufftDestroy(forward_);
    return false;
  }

  void Stop(bool fixed) const {
    cufftDestroy(forward_);
    if (fixed) cufftDestroy(inverse_);
  }

 private:
  static constexpr int kPoints = 1 << 20;

  cufftHandle forward_ = -1;
  cufftHandle inverse_ = -1;
};

bool TrackObject(bool fixed) {
  Tracker tracker;
  if (!tracker.Start()) return false;
  tracker.Stop(fixed);
  return true;
}
