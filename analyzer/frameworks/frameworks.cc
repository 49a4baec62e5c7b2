// The table of frameworks. A rule names only code that owns what it makes, and only the kinds that it owns.
#include "analyzer/frameworks/frameworks.h"

namespace cudaledger::analyzer {
namespace {

constexpr std::string_view kDeviceMemory =
    "device_memory managed_memory async_memory graph_memory vmm_handle vmm_range vmm_mapping memory_pool "
    "ipc_memory";
constexpr std::string_view kFlag = "run --no-caching";
constexpr std::string_view kHostMemory = "pinned_memory registered_memory";
constexpr std::string_view kCode = "module library primary_context";
constexpr std::string_view kXla =
    "/xla_cuda_plugin*.so /pjrt_c_api_gpu_plugin.so /jax_cuda*_plugin/ /jaxlib/*.so /libxla_extension.so";
constexpr std::string_view kTensorFlow =
    "/libtensorflow.so /libtensorflow_cc.so /libtensorflow_framework.so /libtensorflow_jni.so "
    "/_pywrap_tensorflow_internal.so";
// The dash is for a copy that a wheel's packaging has renamed.
constexpr std::string_view kC10 = "/libc10_cuda.so /libc10_cuda-*.so";
constexpr std::string_view kTorchCuda =
    "/libtorch_cuda.so /libtorch_cuda-*.so /libtorch_cuda_cu.so /libtorch_cuda_cpp.so "
    "/libtorch_cuda_linalg.so /libcaffe2_nvrtc.so";

// clang-format off
constexpr KeeperRule kRules[] = {
    {"PyTorch allocator", KeeperRule::kCache, kDeviceMemory, kC10,
     "segments that tensors are cut from, expandable and stream-ordered ones too", kFlag},
    {"PyTorch", KeeperRule::kObjects, "*", kC10,
     "the stream pool, and the allocator's events"},
    {"PyTorch pinned allocator", KeeperRule::kCache, kHostMemory, kTorchCuda,
     "blocks that pinned tensors reuse"},
    {"PyTorch", KeeperRule::kObjects, "*", kTorchCuda,
     "handle and event pools, the plan cache, compiled kernels, graphs and communicators"},
    {"PyTorch", KeeperRule::kObjects, "event module library primary_context green_context", "/libtorch_python.so",
     "torch.cuda.Event, and the kernels of torch.compile; what torch.cuda.cudart() makes is the program's"},
    {"PyTorch", KeeperRule::kObjects, kCode, "/torch/cuda/_utils.py /torchinductor_*.so /aotinductor/*.so *.wrapper.so$",
     "kernels compiled at run time or ahead of it"},

    {"CuPy pool", KeeperRule::kCache, kDeviceMemory, "/cupy/cuda/memory.",
     "blocks that arrays are cut from", "cupy.cuda.set_allocator(None)"},
    {"CuPy pinned pool", KeeperRule::kCache, kHostMemory, "/cupy/cuda/pinned_memory.",
     "blocks for pinned arrays and for copies"},
    {"CuPy", KeeperRule::kObjects, "*", "/cupy/*.cpython-*.so /cupyx/*.cpython-*.so -packages/cupy/ -packages/cupyx/",
     "the plan and kernel caches, library handles, and objects such as Stream, Event and Graph"},

    {"XLA arena", KeeperRule::kCache, kDeviceMemory, kXla,
     "the memory that JAX's arrays are cut from", kFlag},
    {"XLA arena", KeeperRule::kCache, kHostMemory, kXla,
     "staging buffers"},
    {"XLA", KeeperRule::kObjects, "*", kXla,
     "streams, events, library handles, graphs and compiled modules"},
    {"TensorFlow allocator", KeeperRule::kCache, kDeviceMemory, kTensorFlow,
     "the memory that tensors are cut from", kFlag},
    {"TensorFlow", KeeperRule::kObjects, "*", kTensorFlow,
     "staging buffers, streams, events, library handles and modules"},

    {"Numba", KeeperRule::kObjects, "*", "/numba/cuda/*.py$ /numba/cuda/*.cpython-",
     "compiled kernels, and arrays, streams and events, which it releases late and in batches"},
    {"Triton", KeeperRule::kObjects, kCode, "/cuda_utils.*so$ /__triton_launcher*.so",
     "compiled kernels", "", /*only_built_by_triton=*/true},
    {"cuda.core", KeeperRule::kObjects, "*", "-packages/cuda/core/",
     "objects such as Buffer, Stream and Kernel"},
    {"PyCUDA", KeeperRule::kObjects, "*", "/pycuda/_driver.",
     "objects such as DeviceAllocation, Stream and Module"},
};

constexpr Binding kBindings[] = {
    {"ctypes and cffi", "/libffi /_ctypes. /ctypes/__init__.py /_cffi_backend."},
    {"cuda-python", "/cuda/bindings/ /cuda/cuda.cpython /cuda/ccuda.cpython /cuda/cudart.cpython "
                    "/cuda/ccudart.cpython /cuda/_cuda/ /cuda/_lib/"},
    {"CuPy's raw calls", "/cupy_backends/"},
    {"Numba's raw calls", "/cudadrv/driver.py:^safe_cuda_api_call$ /cudadrv/driver.py:^verbose_cuda_api_call$"},
};
// clang-format on

}  // namespace

std::span<const KeeperRule> KeeperRules() { return kRules; }
std::span<const Binding> Bindings() { return kBindings; }

}  // namespace cudaledger::analyzer
