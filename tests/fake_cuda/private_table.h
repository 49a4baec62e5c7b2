// What cuGetExportTable hands to the simulated runtime, which like the real one needs more than the API.
#pragma once

#include <cuda.h>

namespace cudasim {

inline constexpr int kDeviceCount = 2;

struct PrivateTable {
  // Returns -1 if `context` is not a primary context.
  int (*primary_device)(CUcontext context, bool* active);
  bool (*in_host_callback)();
  // Returns the code that CudaSimFailNext armed for `name`, once, or else 0.
  int (*take_failure)(const char* name);
};

}  // namespace cudasim
