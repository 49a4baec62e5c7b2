// The simulated driver's state for the process and the calling thread, and the checks before each call.
#pragma once

#include <cuda.h>

#include <mutex>

#define CUDASIM_TRY(call)                                                         \
  do {                                                                            \
    if (const CUresult failure = (call); failure != CUDA_SUCCESS) return failure; \
  } while (false)

namespace cudasim {

enum class CallMode {
  kLocked,    // needs a running driver, and its lock
  kUnlocked,  // needs a running driver
  kAnyTime,   // works before cuInit and after shutdown
};

std::mutex& DriverLock();

// Returns the error with which the driver refuses this call, if any.
CUresult CheckCallAllowed(const char* name, CallMode mode, bool per_thread_stream);

// Whether the call in progress came through a _ptsz entry point.
bool NullStreamIsPerThread();

int MaxContexts();
size_t ContextHostBytes();
size_t ContextMappedBytes();

// For a use that the real driver would not survive.
[[noreturn]] void Crash(const char* reason);

}  // namespace cudasim
