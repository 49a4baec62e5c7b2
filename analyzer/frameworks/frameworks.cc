// One entry for each framework. A rule names only code that owns what it makes, and only the kinds that it
// owns.
#include "analyzer/frameworks/frameworks.h"

#include "analyzer/model/frame.h"
#include "catalog/file_names.h"

namespace cudaledger::analyzer {
namespace {

constexpr std::string_view kDeviceMemory =
    "device_memory managed_memory async_memory graph_memory vmm_handle vmm_range vmm_mapping memory_pool "
    "ipc_memory";
constexpr std::string_view kHostMemory = "pinned_memory registered_memory";
constexpr std::string_view kCode = "module library primary_context";
constexpr std::string_view kNumPyConcatenation = "concatenate append stack";

// clang-format off
Framework PyTorch() {
  // The dash is for a copy that a wheel's packaging has renamed.
  constexpr std::string_view kC10 = "/libc10_cuda.so /libc10_cuda-*.so";
  constexpr std::string_view kTorchCuda =
      "/libtorch_cuda.so /libtorch_cuda-*.so /libtorch_cuda_cu.so /libtorch_cuda_cpp.so "
      "/libtorch_cuda_linalg.so /libcaffe2_nvrtc.so /libtorch_nvshmem.so";
  return {
      .name = "torch",
      .libraries = "libtorch libtorch_cpu libtorch_python libtorch_nvshmem libc10 libc10_cuda "
                   "libtorch_cuda libtorch_cuda_cu libtorch_cuda_cpp libtorch_cuda_linalg",
      .headers = "/include/ATen/ /include/c10/ /include/torch/",
      .generated = "<eval_with_key> /torchinductor_ /torch_compile_cache/",
      .no_caching = "PYTORCH_NO_CUDA_MEMORY_CACHING=1",
      .rules = {
          {"PyTorch allocator", HeldRule::kCache, kDeviceMemory, kC10,
           "segments that tensors are cut from, expandable and stream-ordered ones too", kNoCachingCommand},
          {"PyTorch", HeldRule::kFixed, "stream", kC10, "a pool of a fixed size for each device"},
          {"PyTorch", HeldRule::kObjects, "*", kC10, "the allocator's events"},
          {"PyTorch pinned allocator", HeldRule::kCache, kHostMemory, kTorchCuda,
           "blocks that pinned tensors reuse"},
          {"PyTorch", HeldRule::kObjects, "*", kTorchCuda,
           "handle and event pools, plans and descriptors, compiled kernels, graphs and communicators"},
          {"PyTorch", HeldRule::kObjects, "library_object", "/libtorch_cpu.so /libtorch_python.so /torchvision/image.so",
           "registrations, and torchvision's JPEG decoder and encoder"},
          {"PyTorch", HeldRule::kObjects, "event module library primary_context green_context",
           "/libtorch_python.so",
           "torch.cuda.Event, and the kernels of torch.compile; what torch.cuda.cudart() makes is the program's"},
          {"PyTorch", HeldRule::kObjects, kCode,
           "/torch/cuda/_utils.py /torchinductor_*.so /aotinductor/*.so *.wrapper.so$",
           "kernels compiled at run time or ahead of it"}},
      .pool = {
          .name = "pytorch", .grows_on_demand = true, .recovers_in = "raw_cudnn_convolution",
          .concatenates_in = "at::_ops::cat:: at::_ops::stack::",
          .against_fragmentation = "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, or make long-lived "
                                   "tensors before the short-lived ones.",
          .own_uses = {
              {"getCurrentCUDABlasHandle getCUDABlasLtWorkspace getNewWorkspace", "cuBLAS workspaces", "stream",
               "Reuse a few streams, or make the workspaces smaller with CUBLAS_WORKSPACE_CONFIG."},
              {"get_dropout_state", "cuDNN's dropout state"},
              {"CUDAGeneratorState::", "the random generators' state for CUDA graphs"}}}};
}

Framework CuPy() {
  return {
      .name = "cupy", .packages = "cupy*", .generated = "<cupy",
      .binding = {"CuPy's raw calls", "/cupy_backends/"},
      .rules = {
          {"CuPy pool", HeldRule::kCache, kDeviceMemory, "/cupy/cuda/memory.",
           "blocks that arrays are cut from", "cupy.cuda.set_allocator(None)"},
          {"CuPy pinned pool", HeldRule::kCache, kHostMemory, "/cupy/cuda/pinned_memory.",
           "blocks for pinned arrays and for copies"},
          {"CuPy", HeldRule::kObjects, "*",
           "/cupy/*.cpython-*.so /cupyx/*.cpython-*.so -packages/cupy/ -packages/cupyx/",
           "the plan and kernel caches, library handles, and objects such as Stream, Event and Graph"}},
      .pool = {.name = "cupy", .grows_on_demand = true, .can_be_bypassed = true, .fails_in = "/cupy/cuda/memory.",
               .concatenates_in = kNumPyConcatenation,
               .against_fragmentation = "Make long-lived arrays before the short-lived ones, or use MemoryAsyncPool."}};
}

Framework Jax() {
  constexpr std::string_view kXla =
      "/xla_cuda_plugin*.so /pjrt_c_api_gpu_plugin.so /jax_cuda*_plugin/ /jaxlib/*.so /libxla_extension.so";
  return {
      .name = "jax", .packages = "jax_* jaxlib*",
      .no_caching = "XLA_PYTHON_CLIENT_ALLOCATOR=platform XLA_PYTHON_CLIENT_PREALLOCATE=false",
      .rules = {
          {"XLA arena", HeldRule::kCache, kDeviceMemory, kXla, "the memory that JAX's arrays are cut from", kNoCachingCommand},
          {"XLA arena", HeldRule::kCache, kHostMemory, kXla, "staging buffers", kNoCachingCommand},
          {"XLA", HeldRule::kObjects, "*", kXla, "streams, events, library handles, graphs and compiled modules"}},
      .pool = {.name = "xla", .has_addresses = false, .makes_event_for_each_block = true,
               .concatenates_in = kNumPyConcatenation,
               .against_fragmentation = "Make long-lived arrays before the short-lived ones, or set "
                                        "XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async."}};
}

Framework TensorFlow() {
  constexpr std::string_view kFiles =
      "/libtensorflow.so /libtensorflow_cc.so /libtensorflow_framework.so /libtensorflow_jni.so "
      "/_pywrap_tensorflow_internal.so";
  return {
      .name = "tensorflow", .no_caching = "TF_GPU_ALLOCATOR=cuda_malloc",
      .rules = {
          {"TensorFlow allocator", HeldRule::kCache, kDeviceMemory, kFiles,
           "the memory that tensors are cut from", kNoCachingCommand},
          {"TensorFlow", HeldRule::kObjects, "*", kFiles,
           "staging buffers, streams, events, library handles and modules"}},
      .pool = {.name = "tensorflow", .reports_failures = false, .concatenates_in = "ConcatBaseOp"}};
}

std::vector<Framework> AllFrameworks() {
  return {
      {.name = "Thrust", .role = Framework::kOther, .functions = "thrust::"},
      {.name = "CUB", .role = Framework::kOther, .functions = "cub::"},
      {.name = "cffi", .packages = "_cffi_backend*",
       .binding = {"ctypes and cffi", "/libffi /_ctypes. /ctypes/__init__.py /_cffi_backend."}},
      {.name = "cuda",
       .binding = {"cuda-python", "/cuda/bindings/ /cuda/cuda.cpython /cuda/ccuda.cpython /cuda/cudart.cpython "
                                  "/cuda/ccudart.cpython /cuda/_cuda/ /cuda/_lib/"}},
      PyTorch(), CuPy(), Jax(), TensorFlow(),
      {.name = "numba", .packages = "numba_cuda* _numba_cuda*",
       .no_caching = "NUMBA_CUDA_MAX_PENDING_DEALLOCS_COUNT=0",
       .binding = {"Numba's raw calls",
                   "/cudadrv/driver.py:^safe_cuda_api_call$ /cudadrv/driver.py:^verbose_cuda_api_call$"},
       .rules = {{"Numba", HeldRule::kObjects, "*", "/numba/cuda/*.py$ /numba/cuda/*.cpython-",
                  "compiled kernels, and arrays, streams and events, which it releases late and in batches"}}},
      {.name = "triton", .generated = "/.triton/cache/",
       .rules = {{"Triton", HeldRule::kObjects, kCode, "/cuda_utils.*so$ /__triton_launcher*.so",
                  "compiled kernels", "", /*only_built_by_triton=*/true}}},
      {.name = "cuda.core",
       .rules = {{"cuda.core", HeldRule::kObjects, "*", "-packages/cuda/core/",
                  "objects such as Buffer, Stream and Kernel"}}},
      {.name = "pycuda",
       .rules = {{"PyCUDA", HeldRule::kObjects, "*", "/pycuda/_driver.",
                  "objects such as DeviceAllocation, Stream and Module"}}},
      {.name = "pybind11", .functions = "pybind11::"},
      {.name = "nanobind", .functions = "nanobind::"},
      {.name = "numpy", .generated = "<__array_function__"},
      {.name = "llvmlite"}, {.name = "nvidia"}, {.name = "greenlet"},
      {.name = "decorator", .role = Framework::kOther, .generated = "<decorator-gen-"},
      {.name = "GoogleTest", .role = Framework::kOther, .headers = "/include/gtest/ /include/gmock/",
       .functions = "testing::internal:: testing::Test:: testing::TestInfo:: testing::TestSuite:: "
                    "testing::TestCase:: testing::UnitTest:: RUN_ALL_TESTS"},
      {.name = "pytest", .role = Framework::kOther, .packages = "_pytest*"},
      {.name = "pluggy", .role = Framework::kTestRunner},
  };
}
// clang-format on

// Packages that many programs build on, and of which nothing else need be known.
constexpr std::string_view kOtherFrameworks =
    "accelerate apex bitsandbytes cudf cugraph cuml cv2 dask dask_cuda deepspeed diffusers equinox fastai "
    "faiss flash_attn flax haiku keras lightgbm lightning lightning_fabric megatron mxnet onnxruntime optax "
    "paddle peft pytorch_lightning ray rmm sentence_transformers sglang taichi tensorrt tensorrt_llm "
    "tf_keras timm torch_geometric torchaudio torchcodec torchvision transformer_engine transformers trl tvm "
    "ultralytics vllm warp xformers xgboost";

}  // namespace

const std::vector<Framework>& Frameworks() {
  static const auto& frameworks = *new std::vector(AllFrameworks());
  return frameworks;
}

const PoolInfo& PoolInfoOf(const KindInfo& blocks) {
  static const auto& none = *new PoolInfo;
  const auto framework =
      std::ranges::find(Frameworks(), blocks.pool, [](const Framework& each) { return each.pool.name; });
  return framework == Frameworks().end() ? none : framework->pool;
}

bool HasRole(std::string_view package, Framework::Role role) {
  const auto framework = std::ranges::find(Frameworks(), package, &Framework::name);
  return framework != Frameworks().end() && framework->role == role;
}

bool IsFoundation(std::string_view package) {
  return package == kPythonItself || HasRole(package, Framework::kFoundation);
}

bool IsKnownFramework(std::string_view package) {
  return IsFoundation(package) || IsAmong(package, kOtherFrameworks);
}

bool IsBuiltByTriton(std::string_view path) {
  constexpr size_t kMinHash = 32;
  const std::string_view name = FileName(path);
  if (name.starts_with("__triton_launcher")) return true;
  if (!name.starts_with("cuda_utils.") || name == path) return false;
  const std::string_view folder = FileName(path.substr(0, path.size() - name.size() - 1));
  // Its releases write the hash in hex, base64 or base32, and none of those has a dot.
  return folder.size() >= kMinHash && folder.find('.') == std::string_view::npos &&
         folder.find_first_not_of("abcdefghijklmnopqrstuvwxyz_-") != std::string_view::npos;
}

}  // namespace cudaledger::analyzer
