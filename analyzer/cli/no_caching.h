// The variables with which frameworks turn off their own caches.
#pragma once

namespace cudaledger::analyzer {

struct FrameworkVariable {
  const char* name;
  const char* value;
};

// CuPy has none: its pool is turned off by cupy.cuda.set_allocator(None).
inline constexpr FrameworkVariable kNoCaching[] = {
    {"PYTORCH_NO_CUDA_MEMORY_CACHING", "1"},        {"XLA_PYTHON_CLIENT_ALLOCATOR", "platform"},
    {"XLA_PYTHON_CLIENT_PREALLOCATE", "false"},     {"TF_GPU_ALLOCATOR", "cuda_malloc"},
    {"NUMBA_CUDA_MAX_PENDING_DEALLOCS_COUNT", "0"},
};

}  // namespace cudaledger::analyzer
