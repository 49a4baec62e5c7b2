// Tells the frames of the runtime, libraries, packages and the system from the user's.
#pragma once

#include <string_view>

#include "analyzer/symbols/symbolizer.h"

namespace cudaledger {

inline constexpr std::string_view kRuntimeFold = "the CUDA runtime";
inline constexpr std::string_view kSystemFold = "system libraries";

// The name under which a frame is folded away, or empty if it may be the user's own.
std::string_view FoldedAs(const Frame& frame);

bool IsSystemLibrary(std::string_view file_name);

}  // namespace cudaledger
