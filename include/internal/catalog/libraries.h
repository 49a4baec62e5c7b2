// NVIDIA's libraries and Python's interpreter, known by their file names.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

namespace cudaledger {

struct NamedLibrary {
  std::string_view names;  // As IsAmong takes them.
  std::string_view title;
};

inline constexpr std::string_view kHeapLibrary = "libcudaledger_heap.so";
inline constexpr std::string_view kRuntimeName = "libcudart";
inline constexpr std::string_view kDriverFile = "libcuda.so";

// Libraries that keep resources for themselves until they are unloaded. Those that hand resources to
// their callers through calls that are not tracked, such as TensorRT and NPP, do not belong here.
inline constexpr NamedLibrary kKeepingLibraries[] = {
    {"libcufft libcufftw libcufftMp", "cuFFT"},
    {"libcublas libcublasLt libcublasmp libcublasMp", "cuBLAS"},
    {"libcudnn libcudnn_graph libcudnn_heuristic libcudnn_ext libcudnn_engines_* libcudnn_ops libcudnn_cnn "
     "libcudnn_adv libcudnn_ops_infer libcudnn_cnn_infer libcudnn_adv_infer libcudnn_ops_train "
     "libcudnn_cnn_train libcudnn_adv_train",
     "cuDNN"},
    {"libcusparse libcusparseLt", "cuSPARSE"},
    {"libcusolver libcusolverMg libcusolverMp", "cuSOLVER"},
    {"libcurand", "cuRAND"},
    {"libnccl libnccl-net libnccl-net-* libnccl-gin libnccl-gin-* libnccl-ofi-* libnccl-tuner "
     "libnccl-tuner-* "
     "libnccl-profiler libnccl-profiler-*",
     "NCCL"},
    {"libcupti", "CUPTI"},
    {"libsanitizer-public libsanitizer-collection", "compute-sanitizer"},
    {"libcuda", "driver"},
};

// Libraries that take GPU memory without CUDA's allocation calls. Each row has one name, which the ledger
// records.
inline constexpr NamedLibrary kOutsideLibraries[] = {
    {"libnvcuvid", "video decoding"},
    {"libnvidia-encode", "video encoding"},
    {"libnvidia-opticalflow", "optical flow"},
    {"libnvbufsurface", "Jetson buffers"},
    {"libnvbuf_utils", "Jetson buffers"},
    {"libnvargus", "Jetson cameras"},
    {"libnvargus_socketclient", "Jetson cameras"},
    {"libnvv4l2", "Jetson video"},
    {"libnvidia-glcore", "OpenGL or Vulkan"},
    {"libnvidia-eglcore", "OpenGL or Vulkan"},
};

// Spaces separate the words.
template <class Test>
constexpr bool AnyWord(std::string_view words, Test test) {
  for (size_t end = 0; !words.empty(); words.remove_prefix(std::min(end + 1, words.size()))) {
    end = std::min(words.find(' '), words.size());
    if (test(std::string_view(words.data(), end))) return true;
  }
  return false;
}

// A name's final * stands for any rest.
constexpr bool IsAmong(std::string_view text, std::string_view names) {
  return AnyWord(names, [&](std::string_view name) {
    return name.ends_with('*') ? text.starts_with({name.data(), name.size() - 1}) : text == name;
  });
}

// A shared library's name without its version, and without any hash that a wheel's packaging added. Empty for
// any other file.
constexpr std::string_view LibraryName(std::string_view file_name) {
  constexpr size_t kHash = sizeof "-0123abcd" - 1;
  const size_t ending = file_name.find(".so");
  if (ending == std::string_view::npos) return {};
  std::string_view stem(file_name.data(), ending);
  while (stem.size() > kHash && stem.find_last_not_of("0123456789abcdef") == stem.size() - kHash &&
         (stem[stem.size() - kHash] == '-' || stem[stem.size() - kHash] == '.'))
    stem.remove_suffix(kHash);
  return stem;
}

// The whole name counts: a user's libcufft_utils.so is not libcufft.
constexpr bool IsNamed(std::string_view file_name, std::string_view names) {
  return IsAmong(LibraryName(file_name), names);
}

// Whether a file holds CPython and nothing else, as python3.12 and libpython3.12.so.1.0 do.
constexpr bool IsPythonFile(std::string_view file_name) {
  if (IsNamed(file_name, "libpython2.* libpython3.* libpython3")) return true;
  constexpr std::string_view kProgram = "python";
  return file_name.starts_with(kProgram) &&
         file_name.find_first_not_of("0123456789.dmt", kProgram.size()) == std::string_view::npos;
}

constexpr const NamedLibrary* FindByName(std::span<const NamedLibrary> libraries, std::string_view name) {
  for (const NamedLibrary& library : libraries) {
    if (IsAmong(name, library.names)) return &library;
  }
  return nullptr;
}

constexpr const NamedLibrary* FindLibrary(std::span<const NamedLibrary> libraries,
                                          std::string_view file_name) {
  return FindByName(libraries, LibraryName(file_name));
}

}  // namespace cudaledger
