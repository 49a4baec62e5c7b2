// The rules for frameworks, on stacks shaped like those that the real ones give.
#include "analyzer/attribution/owning_library.h"

#include <gtest/gtest.h>

#include "analyzer/frameworks/python_files.h"
#include "analyzer/pipeline/analysis.h"
#include "config/settings.h"
#include "tests/unit/analyzer/fixtures/sample_ledger.h"

namespace cudaledger::analyzer {
namespace {

struct Case {
  std::string_view kind;
  std::vector<std::string> frames;  // As LedgerBuilder::NamedStack takes them.
  std::string_view keeper;
};

const std::string kRuntime = "@/nvidia/cu13/lib/libcudart.so.13";
const std::string kC10 = "@/torch/lib/libc10_cuda.so";
const std::string kTorchCuda = "@/torch/lib/libtorch_cuda.so";
const std::string kTorchCpu = "@/torch/lib/libtorch_cpu.so";
const std::string kTorchPython = "@/torch/lib/libtorch_python.so";
const std::string kCupyRaw = "@/cupy_backends/cuda/api/runtime.cpython-312-x86_64-linux-gnu.so";
const std::string kCupyPool = "@/cupy/cuda/memory.cpython-312-x86_64-linux-gnu.so";
const std::string kBindings = "@/cuda/bindings/driver.cpython-312-x86_64-linux-gnu.so";
const std::string kNumba = "@/numba_cuda/numba/cuda/cudadrv/driver.py";
const std::string kXla = "@/jax_plugins/xla_cuda13/xla_cuda_plugin.so";
const std::string kTritonCache = "/scratch/QLAEYTJR4KV5WSBGJKRUAKVP475DE47NW7P4XMI2RFXBOIE5TZ4Q";
const std::string kScript = "/home/me/train.py:main";

const Case kCases[] = {
    {"device_memory", {kRuntime, kC10, kTorchCpu, kTorchPython, kScript}, "PyTorch allocator"},
    {"vmm_handle", {kC10, kTorchCpu, kScript}, "PyTorch allocator"},
    {"device_memory", {kRuntime, kC10, "/home/me/extension.so", kTorchCpu, kScript}, "PyTorch allocator"},
    {"device_memory",
     {"/opt/libcudart.so.12", "/opt/libtorch/lib/libc10_cuda.so", "/opt/app"},
     "PyTorch allocator"},
    {"stream", {kRuntime, kC10, kTorchPython, kScript}, "PyTorch"},
    {"pinned_memory", {kRuntime, kTorchCuda, kTorchCpu, kScript}, "PyTorch pinned allocator"},
    {"cublas_handle", {kTorchCuda, kTorchCpu, kScript}, "PyTorch"},
    {"event", {kRuntime, kTorchPython, "@/torch/cuda/streams.py:record", kScript}, "PyTorch"},
    // An extension that PyTorch calls, with either runtime, and after a tail call has hidden it.
    {"device_memory", {kRuntime, "/home/me/extension.so", kTorchCpu, kTorchPython, kScript}, ""},
    {"event", {"@/mine/extension.so", kTorchCuda, kTorchPython, kScript}, ""},
    {"device_memory", {kRuntime, kTorchCpu, kTorchPython, kScript}, ""},
    {"registered_memory", {kRuntime, kTorchPython, kScript}, ""},
    {"device_memory", {"/lib/libffi.so.8", kScript, kTorchPython, kTorchCuda}, ""},

    {"device_memory", {kCupyRaw, kCupyPool, "@/cupy/_creation/basic.py:empty", kScript}, "CuPy pool"},
    {"stream", {kCupyRaw, "@/cupy/cuda/stream.cpython-312-x86_64-linux-gnu.so", kScript}, "CuPy"},
    {"stream", {kCupyRaw, kScript}, ""},
    {"device_memory", {kCupyRaw, kScript, kCupyPool}, ""},
    {"device_memory", {kCupyRaw, "/home/me/cupy/mine.py:main"}, ""},
    // The same from an interpreter whose frames cannot be read.
    {"device_memory", {kCupyRaw, kCupyPool, "/usr/bin/python3.14t"}, "CuPy pool"},
    {"device_memory", {kCupyRaw, "/usr/bin/python3.14t", kCupyPool}, ""},

    {"device_memory", {kBindings, kNumba + ":safe_cuda_api_call", kNumba + ":memalloc", kScript}, "Numba"},
    {"device_memory", {kBindings, kNumba + ":safe_cuda_api_call", kScript}, ""},
    {"device_memory", {kBindings, kScript}, ""},
    {"module", {kTritonCache + "/cuda_utils.cpython-312-x86_64-linux-gnu.so", kScript}, "Triton"},
    {"module", {"/cache/0f343b0931126a20f133d67c2b018a3b/cuda_utils.so", kScript}, "Triton"},
    {"device_memory", {kXla, "@/jaxlib/libjax_common.so", kScript}, "XLA arena"},
    {"stream", {kXla, "/lib/libc.so.6"}, "XLA"},
    {"device_memory", {"/home/me/custom_call.so", kXla, kScript}, ""},
    {"stream", {kBindings, "@/cuda/core/_stream.cpython-312-x86_64-linux-gnu.so", kScript}, "cuda.core"},

    {"device_memory", {"/lib/libcublasLt.so.13.0.2", "/app"}, "cuBLAS"},
    {"device_memory", {"/lib/libcudnn_engines_precompiled.so.9", "/app"}, "cuDNN"},
    {"device_memory", {"/lib/libcudart-9335f6a2.so.12", "/lib/libcufft-0a1b2c3d.so.11", "/app"}, "cuFFT"},
    {"stream", {kRuntime, "/lib/libc-2.27.so", "/lib/libpython3.12.so.1.0", kC10, kScript}, "PyTorch"},
    {"stream", {"/lib/libcudart.41118559.so.12", "/lib/libc10_cuda-12ab34cd.so", "/app"}, "PyTorch"},
    // The user's code, under names that resemble an owning library's.
    {"device_memory", {kRuntime, "/lib/libcufft_wrapper.so", "/app"}, ""},
    {"device_memory", {kRuntime, "/lib/libcufftpp.so", "/app"}, ""},
    {"device_memory", {kRuntime, "/lib/libcuda.utils.so", "/app"}, ""},
    {"device_memory", {kRuntime, "/home/me/libcuda"}, ""},
    {"device_memory", {kRuntime, "/lib/libcudnn_ops_custom.so", "/app"}, ""},
    {"device_memory", {kRuntime, "/lib/libnccl-examples.so", "/app"}, ""},
    {"device_memory", {kRuntime, "/lib/libcudart_helper.so", kTorchCuda}, ""},
    {"device_memory", {kRuntime, "/lib/libpython_bindings.so", kTorchCuda}, ""},
    {"device_memory", {kRuntime, "/lib/libtorch_cuda_ops.so", kScript}, ""},
    {"device_memory", {kRuntime, "/lib/libtensorflow_my_ops.so", kScript}, ""},
    {"device_memory", {kRuntime, "/home/me/build/cuda/core/app"}, ""},
    {"device_memory", {kRuntime, "/home/me/numba/cuda/app"}, ""},
    {"device_memory", {kRuntime, "/home/me/jaxlib/app"}, ""},
    {"module", {"/home/me/cuda_utils.so", "/home/me/app"}, ""},
    {"module", {"/home/me/build/cuda_utils.cpython-312-x86_64-linux-gnu.so", kScript}, ""},
    {"module", {"/home/me/build/lib.linux-x86_64-cpython-312-debug/cuda_utils.so", kScript}, ""},
    {"module", {"/home/me/helpers_for_the_segmentation_service/cuda_utils.so", kScript}, ""},
    {"module", {"cuda_utils.so", kScript}, ""},
    {"device_memory", {kRuntime, "/home/me/cupy/libmine.so", kScript}, ""},
};

TEST(Keepers, TheCodeThatMadeTheCallDecides) {
  for (const Case& each : kCases) {
    SCOPED_TRACE(testing::PrintToString(each.frames));
    LedgerBuilder builder;
    builder.Handle(builder.Site(each.kind, builder.NamedStack(each.frames)), 1, 0);
    Analysis analysis({});
    analysis.Add(builder.ledger);
    const Site& site = analysis.report().processes.at(0).sites.at(0);
    EXPECT_EQ(site.held_by.name, each.keeper);
    EXPECT_EQ(site.status, each.keeper.empty() ? Status::kUnreleased : Status::kHeld);
    if (std::ranges::count(each.frames, kScript) != 0) {
      EXPECT_EQ(site.stack.Blamed()->file, "/home/me/train.py");
    }
  }
}

const HeldRule* RuleOf(std::string_view held_by) {
  for (const Framework& framework : Frameworks()) {
    const auto rule = std::ranges::find(framework.rules, held_by, &HeldRule::held_by);
    if (rule != framework.rules.end()) return &*rule;
  }
  return nullptr;
}
bool IsFramework(std::string_view held_by) { return RuleOf(held_by) != nullptr; }
bool IsCache(std::string_view held_by) { return RuleOf(held_by)->type == HeldRule::kCache; }
std::string_view SwitchOf(std::string_view held_by) { return RuleOf(held_by)->turned_off_by; }

TEST(Keepers, OnlyAllocatorsAreCaches) {
  EXPECT_TRUE(IsCache("PyTorch allocator"));
  EXPECT_FALSE(IsCache("PyTorch"));
  EXPECT_TRUE(IsFramework("PyTorch"));
  EXPECT_FALSE(IsFramework("cuFFT"));
  EXPECT_EQ(SwitchOf("XLA arena"), "run --no-caching");
  EXPECT_EQ(SwitchOf("PyTorch pinned allocator"), "");
}

TEST(Keepers, ARefusedFabricHandleIsAProbeOnlyInAFramework) {
  LedgerBuilder builder;
  const format::StackId framework = builder.NamedStack({kC10, kScript});
  const format::StackId user = builder.NamedStack({kBindings, kScript});
  Symbolizer symbolizer({});
  const StackReader stacks(builder.ledger, symbolizer);
  const auto is_probe = [&](format::StackId stack, int code) {
    return IsProbe(stacks.Read(stack, "cuMemCreate", {}), Info(Kind::kVmmHandle), code);
  };
  EXPECT_TRUE(is_probe(framework, 800));
  EXPECT_FALSE(is_probe(framework, 2));
  EXPECT_FALSE(is_probe(user, 800));
}

TEST(PythonFiles, PackagesAndCells) {
  EXPECT_EQ(PackageOf("/usr/lib/python3/dist-packages/six.py"), "six");
  EXPECT_EQ(PackageOf("/env/lib/python3.12/site-packages/jaxlib/x.so"), "jax");
  EXPECT_EQ(PackageOf("/usr/lib64/python3.9/threading.py"), kPythonItself);
  EXPECT_EQ(PackageOf("/home/me/python3/torch/train.py"), "");
  EXPECT_EQ(PackageOf(kTritonCache + "/cuda_utils.cpython-312-x86_64-linux-gnu.so"), "triton");
  EXPECT_EQ(PackageOf("/home/me/build/cuda_utils.cpython-312-x86_64-linux-gnu.so"), "");
  EXPECT_EQ(CellOf("<ipython-input-12-0a1b2c>"), "cell In[12]");
  EXPECT_EQ(CellOf("/tmp/ipykernel_77/123456.py"), "cell 123456");
  for (const char* file :
       {"/tmp/ipykernel_77/a/1.py", "/ipykernel_1.py", "/x/ipykernel_/1.py", "<ipython-input-"})
    EXPECT_EQ(CellOf(file), "") << file;
  EXPECT_EQ(StableName("/tmp/ipykernel_77/5.py", ""), StableName("/tmp/ipykernel_78/5.py", ""));
  EXPECT_NE(StableName("/app/a/plugin.py", "/app/"), StableName("/app/b/plugin.py", "/app/"));
}

}  // namespace
}  // namespace cudaledger::analyzer
