// NVIDIA's libraries and Python's interpreter, known by the start of their file names.
#pragma once

#include <span>
#include <string_view>

namespace cudaledger {

struct NamedLibrary {
  std::string_view file;
  std::string_view title;
};

inline constexpr std::string_view kHeapLibrary = "libcudaledger_heap.so";
inline constexpr std::string_view kRuntimeFile = "libcudart";
inline constexpr std::string_view kDriverFile = "libcuda.so";

// Libraries that keep resources for themselves until they are unloaded. Those that hand resources to
// their callers through calls that are not tracked, such as TensorRT and NPP, do not belong here.
inline constexpr NamedLibrary kKeepingLibraries[] = {
    {"libcufft", "cuFFT"},       {"libcublas", "cuBLAS"},     {"libcudnn", "cuDNN"},
    {"libcusparse", "cuSPARSE"}, {"libcusolver", "cuSOLVER"}, {"libcurand", "cuRAND"},
    {"libnccl", "NCCL"},         {"libcupti", "CUPTI"},       {"libsanitizer-", "compute-sanitizer"},
    {kDriverFile, "driver"},
};

// Libraries that take GPU memory without CUDA's allocation calls.
inline constexpr NamedLibrary kOutsideLibraries[] = {
    {"libnvcuvid", "video decoding"},
    {"libnvidia-encode", "video encoding"},
    {"libnvidia-opticalflow", "optical flow"},
    {"libnvbufsurface", "Jetson buffers"},
    {"libnvbuf_utils", "Jetson buffers"},
    {"libnvargus", "Jetson cameras"},
    {"libnvv4l2", "Jetson video"},
    {"libnvidia-glcore", "OpenGL or Vulkan"},
    {"libnvidia-eglcore", "OpenGL or Vulkan"},
};

// Whether a file holds CPython and nothing else, as python3.12 and libpython3.12.so.1.0 do.
constexpr bool IsPythonFile(std::string_view file_name) {
  if (file_name.starts_with("libpython")) return true;
  constexpr std::string_view kProgram = "python";
  return file_name.starts_with(kProgram) &&
         file_name.find_first_not_of("0123456789.dmt", kProgram.size()) == std::string_view::npos;
}

constexpr const NamedLibrary* FindLibrary(std::span<const NamedLibrary> libraries,
                                          std::string_view file_name) {
  for (const NamedLibrary& library : libraries) {
    if (file_name.starts_with(library.file)) return &library;
  }
  return nullptr;
}

}  // namespace cudaledger
