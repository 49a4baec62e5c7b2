// The functions of PyTorch's that the preload hooks, with their real names and types.
#pragma once

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming)
namespace c10 {

struct Device {
  int8_t type;
  int8_t index;
};
void reportMemoryUsageToProfiler(void* address, int64_t size, size_t allocated, size_t reserved,
                                 Device device);
void reportOutOfMemoryToProfiler(int64_t size, size_t allocated, size_t reserved, Device device);

}  // namespace c10

namespace at {

struct ThreadLocalState {
  ThreadLocalState();
  static void setThreadLocalState(const ThreadLocalState& state);

  int calls;
};

}  // namespace at
// NOLINTEND(readability-identifier-naming)
