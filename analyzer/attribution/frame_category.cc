// Matches a frame's module, source file and function against the code that is known not to be the user's.
#include "analyzer/attribution/frame_category.h"

#include "analyzer/attribution/pattern.h"
#include "analyzer/frameworks/python_files.h"
#include "catalog/libraries.h"

namespace cudaledger::analyzer {
namespace {

struct NamedCategory {
  FrameCategory category;
  std::string_view name = {};
};

// The lists are as in a Framework.
struct CodePattern {
  NamedCategory result;
  std::string_view libraries;
  std::string_view headers;
  std::string_view functions;
};

constexpr std::string_view kOwnName = "cudaledger";

constexpr CodePattern kCudaCode[] = {
    {{FrameCategory::kCudaRuntime, "the CUDA runtime"},
     std::ranges::find(kLibraries, Library::kRuntime, &Library::role)->files,
     "/cuda_runtime.h .cudafe1.stub.c",
     "libcudart_static_ __cudart cudart:: __device_stub_ __cudaLaunch"},
    {{FrameCategory::kCudaledger, kOwnName}, "", "/cudaledger/cudaledger.h", ""},
};
constexpr CodePattern kPythonCode = {
    {FrameCategory::kPython, kPythonItself}, "", "/include/python3.", "_PyEval_ _PyObject_ PyObject_"};
constexpr CodePattern kSystemCode = {
    {FrameCategory::kSystem, kSystemName},
    "libc libc-2.* libpthread libpthread-2.* ld-linux* ld-2.* libstdc++ libc++ libc++abi libgomp libomp "
    "libiomp5 libffi libasan libtsan",
    "/usr/include/ /include/c++/",
    "std:: __gnu_cxx:: __libc_ execute_native_thread_routine"};

// What pip writes into bin/ for a package's command has no line that the user wrote.
bool IsLauncher(const Frame& frame) {
  const std::string_view name = FileName(frame.file);
  return frame.function == "<module>" && !name.ends_with(".py") &&
         std::string_view(frame.file).substr(0, frame.file.size() - name.size()).ends_with("/bin/");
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

// rustc gives the files of its own libraries this prefix, and a hash.
bool IsInRustsLibrary(const Frame& frame) { return frame.file.starts_with("/rustc/"); }

bool HasMyFile(const Frame& frame, std::span<const std::string> mine) {
  return !mine.empty() && NamesPath(mine, frame.file, frame.file);
}

bool HasFunctionOf(const CodePattern& code, const Frame& frame) {
  return AnyWord(code.functions, [&](std::string_view start) { return frame.function.starts_with(start); });
}

// What `mine` names does not match, unless it is another's code in the user's module, as an inlined header
// is.
bool Matches(const CodePattern& code, const Frame& frame, std::span<const std::string> mine) {
  if (IsNamed(frame.module->name(), code.libraries) && !IsMine(frame, mine)) return true;
  const auto is_in_path = [&](std::string_view part) { return frame.file.find(part) != std::string::npos; };
  return (AnyWord(code.headers, is_in_path) || HasFunctionOf(code, frame)) && !HasMyFile(frame, mine);
}

NamedCategory CategoryOfPackage(std::string_view package) {
  if (package.empty()) return {FrameCategory::kUser};
  if (package == kPythonItself) return kPythonCode.result;
  if (package == kOwnName) return {FrameCategory::kCudaledger, package};
  return {HasRole(package, Framework::kTestRunner) ? FrameCategory::kTestRunner : FrameCategory::kLibrary,
          package};
}

// The first match counts. --mine cannot claim CUDA's code, nor the system's functions.
NamedCategory CategoryOfNative(const Frame& frame, std::span<const std::string> mine) {
  if (frame.function == "_start") return kSystemCode.result;
  if (const Library* library = FindOwningLibrary(frame.module->name()))
    return {library->role == Library::kDriver ? FrameCategory::kDriver : FrameCategory::kLibrary,
            library->title};
  for (const CodePattern& code : kCudaCode) {
    if (Matches(code, frame, {})) return code.result;
  }
  for (const Framework& each : Frameworks()) {
    const CodePattern code{
        {FrameCategory::kLibrary, each.name}, each.libraries, each.headers, each.functions};
    if (Matches(code, frame, mine)) return code.result;
  }
  if (Matches(kPythonCode, frame, mine)) return kPythonCode.result;
  if (Matches(kSystemCode, frame, mine) || HasFunctionOf(kSystemCode, frame) || IsInRustsLibrary(frame) ||
      frame.function.starts_with("operator new"))
    return kSystemCode.result;
  if (IsMine(frame, mine)) return {FrameCategory::kUser};
  if (IsPythonFile(frame.module->name())) return kPythonCode.result;
  // An installed extension with debug info is taken for the user's own, like any other library.
  for (const std::string_view package : {PackageOf(frame.module->path), PackageOf(frame.file)}) {
    if (!package.empty() && (frame.line == 0 || IsFoundation(package))) return CategoryOfPackage(package);
  }
  return {FrameCategory::kUser};
}

NamedCategory CategoryOfPython(const Frame& frame, std::span<const std::string> mine) {
  if (HasMyFile(frame, mine)) return {FrameCategory::kUser};
  return IsLauncher(frame) ? kPythonCode.result : CategoryOfPackage(PackageOf(frame.file));
}

}  // namespace

bool IsSystemLibrary(std::string_view file_name) { return IsNamed(file_name, kSystemCode.libraries); }

bool IsMine(const Frame& frame, std::span<const std::string> mine) {
  return HasMyFile(frame, mine) ||
         (!mine.empty() && NamesPath(mine, frame.module->path, frame.module->name()));
}

FrameCategory Categorize(Frame& frame, std::span<const std::string> mine) {
  if (frame.category != FrameCategory::kUnset) return frame.category;
  const auto [category, name] =
      IsPython(frame) ? CategoryOfPython(frame, mine) : CategoryOfNative(frame, mine);
  frame.category_name = name;
  frame.package = ThirdPartyPackageOf(IsPython(frame) ? frame.file : frame.module->path);
  if (IsPython(frame)) frame.cell = CellOf(frame.file);
  return frame.category = category;
}

}  // namespace cudaledger::analyzer
