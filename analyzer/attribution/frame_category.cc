// The table of code that is not the user's.
#include "analyzer/attribution/frame_category.h"

#include <algorithm>

#include "analyzer/frameworks/python_files.h"
#include "analyzer/suppress/rules.h"
#include "analyzer/symbols/names.h"
#include "catalog/libraries.h"

namespace cudaledger::analyzer {
namespace {

constexpr std::string_view kRuntime = kRuntimeFold;
constexpr std::string_view kSystem = kSystemFold;

struct FoldRule {
  enum Field : uint8_t { kFunctionStart, kModule, kFilePart };
  Field field;
  std::string_view text;
  std::string_view title;
};
// The first that matches counts.
// clang-format off
constexpr FoldRule kFoldRules[] = {
    {FoldRule::kModule, std::ranges::find(kLibraries, Library::kRuntime, &Library::role)->files, kRuntime},
    {FoldRule::kFunctionStart, "libcudart_static_", kRuntime},
    {FoldRule::kFunctionStart, "__cudart", kRuntime},
    {FoldRule::kFunctionStart, "cudart::", kRuntime},
    {FoldRule::kFunctionStart, "__device_stub_", kRuntime},
    {FoldRule::kFunctionStart, "__cudaLaunch", kRuntime},
    {FoldRule::kFilePart, "/cuda_runtime.h", kRuntime},
    {FoldRule::kFilePart, ".cudafe1.stub.c", kRuntime},
    {FoldRule::kFilePart, "/cudaledger/cudaledger.h", kOwnFold},
    {FoldRule::kFunctionStart, "thrust::", "Thrust"},
    {FoldRule::kFunctionStart, "cub::", "CUB"},
    {FoldRule::kModule, "libtorch libtorch_cpu libtorch_python libtorch_nvshmem libc10 libc10_cuda", "torch"},
    {FoldRule::kModule, "libtorch_cuda libtorch_cuda_cu libtorch_cuda_cpp libtorch_cuda_linalg", "torch"},
    {FoldRule::kFilePart, "/include/ATen/", "torch"},
    {FoldRule::kFilePart, "/include/c10/", "torch"},
    {FoldRule::kFilePart, "/include/torch/", "torch"},
    {FoldRule::kFunctionStart, "pybind11::", "pybind11"},
    {FoldRule::kFunctionStart, "nanobind::", "nanobind"},
    {FoldRule::kFunctionStart, "_PyEval_", kPythonItself},
    {FoldRule::kFunctionStart, "_PyObject_", kPythonItself},
    {FoldRule::kFunctionStart, "PyObject_", kPythonItself},
    {FoldRule::kFilePart, "/include/python3.", kPythonItself},
    {FoldRule::kFunctionStart, "testing::internal::", "GoogleTest"},
    {FoldRule::kFunctionStart, "testing::Test::", "GoogleTest"},
    {FoldRule::kFunctionStart, "testing::TestInfo::", "GoogleTest"},
    {FoldRule::kFunctionStart, "testing::TestSuite::", "GoogleTest"},
    {FoldRule::kFunctionStart, "testing::TestCase::", "GoogleTest"},
    {FoldRule::kFunctionStart, "testing::UnitTest::", "GoogleTest"},
    {FoldRule::kFilePart, "/include/gtest/", "GoogleTest"},
    {FoldRule::kFilePart, "/include/gmock/", "GoogleTest"},
    {FoldRule::kFunctionStart, "RUN_ALL_TESTS", "GoogleTest"},
    {FoldRule::kFunctionStart, "std::", kSystem},
    {FoldRule::kFunctionStart, "operator new", kSystem},
    {FoldRule::kFunctionStart, "__gnu_cxx::", kSystem},
    {FoldRule::kFunctionStart, "__libc_", kSystem},
    {FoldRule::kFilePart, "/usr/include/", kSystem},
    {FoldRule::kFilePart, "/include/c++/", kSystem},
    {FoldRule::kFunctionStart, "execute_native_thread_routine", kSystem},
    {FoldRule::kModule, "libc libc-2.* libpthread libpthread-2.* ld-linux* ld-2.* libstdc++ libc++ libc++abi", kSystem},
    {FoldRule::kModule, "libgomp libomp libiomp5 libffi libasan libtsan", kSystem},
};
// clang-format on

bool Matches(const FoldRule& rule, const Frame& frame) {
  if (rule.field == FoldRule::kFilePart) return frame.file.find(rule.text) != std::string::npos;
  return rule.field == FoldRule::kModule ? IsNamed(frame.binary->name(), rule.text)
                                         : frame.function.starts_with(rule.text);
}

// What pip writes into bin/ for a package's command has no line that the user wrote.
bool IsLauncher(const Frame& frame) {
  const std::string_view name = FileName(frame.file);
  return frame.function == "<module>" && !name.ends_with(".py") &&
         std::string_view(frame.file).substr(0, frame.file.size() - name.size()).ends_with("/bin/");
}

// An installed extension with debug info is taken for the user's own, like any other library.
std::string_view FoldedAsPackage(const Frame& frame) {
  if (IsPythonFile(frame.binary->name())) return kPythonItself;
  for (const std::string_view package : {PackageOf(frame.binary->path()), PackageOf(frame.file)}) {
    if (!package.empty() && (frame.line == 0 || IsFoundation(package))) return package;
  }
  return {};
}

// An environment is often named after the project, or lies in its folder. So a pattern with no slash is tried
// only on `name`, the end of the path.
bool NamesPath(std::span<const std::string> mine, std::string_view path, std::string_view name) {
  if (const std::string_view installed = InstalledName(path); !installed.empty()) name = installed;
  return !path.empty() && std::ranges::any_of(mine, [&](const std::string& pattern) {
    return MatchesPattern(pattern, name) ||
           (pattern.find('/') != std::string::npos && MatchesPattern(pattern, path));
  });
}

bool HasMyFile(const Frame& frame, std::span<const std::string> mine) {
  return !mine.empty() && NamesPath(mine, frame.file, frame.file);
}

// The user's module also holds the static runtime, and what was inlined from others' headers.
bool IsOverruled(const FoldRule& rule, const Frame& frame, std::span<const std::string> mine) {
  if (rule.title == kRuntime || rule.title == kOwnFold) return false;
  if (rule.field == FoldRule::kFunctionStart && rule.title == kSystem) return false;
  return rule.field == FoldRule::kModule ? IsMine(frame, mine) : HasMyFile(frame, mine);
}

std::string_view FindFold(const Frame& frame, std::span<const std::string> mine) {
  if (IsPython(frame)) {
    if (HasMyFile(frame, mine)) return {};
    return IsLauncher(frame) ? kPythonItself : PackageOf(frame.file);
  }
  if (frame.function == "_start") return kSystem;
  if (const Library* library = FindOwningLibrary(frame.binary->name())) return library->title;
  const auto* rule = std::ranges::find_if(kFoldRules, [&](const FoldRule& candidate) {
    return Matches(candidate, frame) && !IsOverruled(candidate, frame, mine);
  });
  if (rule != std::end(kFoldRules)) return rule->title;
  return IsMine(frame, mine) ? std::string_view() : FoldedAsPackage(frame);
}

}  // namespace

bool IsSystemLibrary(std::string_view file_name) {
  return std::ranges::any_of(kFoldRules, [&](const FoldRule& rule) {
    return rule.field == FoldRule::kModule && rule.title == kSystem && IsNamed(file_name, rule.text);
  });
}

bool IsMine(const Frame& frame, std::span<const std::string> mine) {
  return HasMyFile(frame, mine) ||
         (!mine.empty() && NamesPath(mine, frame.binary->path(), frame.binary->name()));
}

void Fold(const Frame& frame, std::span<const std::string> mine) {
  if (!frame.folded_as) frame.folded_as = FindFold(frame, mine);
}

std::string_view FoldedAs(const Frame& frame) {
  if (!frame.folded_as) frame.folded_as = FindFold(frame, {});
  return *frame.folded_as;
}

}  // namespace cudaledger::analyzer
