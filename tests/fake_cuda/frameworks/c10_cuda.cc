// Stands in for PyTorch's caching allocator and its autograd thread.
#include <memory>
#include <thread>

#include "tests/fake_cuda/frameworks/c10.h"
#include "tests/fake_cuda/frameworks/cache.h"

namespace {

cudasim::Cache caches[2];

c10::Device CurrentDevice() {
  CUdevice device = 0;
  cuCtxGetDevice(&device);
  return {1, static_cast<int8_t>(device)};
}

}  // namespace

extern "C" uint64_t Allocate(uint64_t bytes) {
  const c10::Device device = CurrentDevice();
  cudasim::Cache& cache = caches[device.index != 0];
  const uint64_t address = cache.Allocate(bytes);
  const auto size = static_cast<int64_t>(bytes);
  if (address == 0) {
    c10::reportOutOfMemoryToProfiler(size, cache.used, cache.reserved, device);
  } else {
    c10::reportMemoryUsageToProfiler(reinterpret_cast<void*>(address), size, cache.used, cache.reserved,
                                     device);
  }
  return address;
}

extern "C" void Free(uint64_t address) {
  const c10::Device device = CurrentDevice();
  cudasim::Cache& cache = caches[device.index != 0];
  const auto size = static_cast<int64_t>(cache.Free(address));
  c10::reportMemoryUsageToProfiler(reinterpret_cast<void*>(address), -size, cache.used, cache.reserved,
                                   device);
}

extern "C" void SetLimit(uint64_t bytes) { caches[0].limit = bytes; }

// As a version would that does not announce every block.
extern "C" uint64_t AllocateUnannounced(uint64_t bytes) { return caches[0].Allocate(bytes); }

// NOLINTBEGIN(readability-identifier-naming): the analyzer knows these by their names.
namespace at::cuda {
uint64_t getCurrentCUDABlasHandle(uint64_t bytes) { return Allocate(bytes); }
}  // namespace at::cuda
namespace at::native {
uint64_t raw_cudnn_convolution_forward_out(uint64_t bytes) { return Allocate(bytes); }
}  // namespace at::native
namespace at::_ops::cat {
uint64_t call(uint64_t bytes) { return Allocate(bytes); }
}  // namespace at::_ops::cat
namespace torch::autograd::generated::MmBackward0 {
uint64_t apply(uint64_t bytes) { return Allocate(bytes); }
}  // namespace torch::autograd::generated::MmBackward0
// NOLINTEND(readability-identifier-naming)

extern "C" uint64_t Workspace(uint64_t bytes) { return at::cuda::getCurrentCUDABlasHandle(bytes); }
extern "C" uint64_t Convolve(uint64_t bytes) { return at::native::raw_cudnn_convolution_forward_out(bytes); }
extern "C" uint64_t Concatenate(uint64_t bytes) { return at::_ops::cat::call(bytes); }

extern "C" uint64_t Backward(uint64_t bytes) {
  const auto callers_state = std::make_unique<at::ThreadLocalState>();
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  uint64_t gradient = 0;
  std::thread([&] {
    cuCtxSetCurrent(context);
    const at::ThreadLocalState own_state;
    at::ThreadLocalState::setThreadLocalState(*callers_state);
    gradient = torch::autograd::generated::MmBackward0::apply(bytes);
    at::ThreadLocalState::setThreadLocalState(own_state);
  }).join();
  return gradient;
}
