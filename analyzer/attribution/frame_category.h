// Tells the frames of the runtime, libraries, packages and the system from the user's.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "analyzer/symbols/symbolizer.h"

namespace cudaledger::analyzer {

inline constexpr std::string_view kRuntimeFold = "the CUDA runtime";
inline constexpr std::string_view kSystemFold = "system libraries";
inline constexpr std::string_view kDriverFold = "driver";
inline constexpr std::string_view kOwnFold = "cudaledger";

// The name under which a frame is folded away, or empty if it may be the user's own.
std::string_view FoldedAs(const Frame& frame);

// Settles what FoldedAs gives for the frame from now on. `mine` has the patterns of --mine.
void Fold(const Frame& frame, std::span<const std::string> mine);

// Whether a pattern of --mine names the frame's source file or its module.
bool IsMine(const Frame& frame, std::span<const std::string> mine);

bool IsSystemLibrary(std::string_view file_name);

}  // namespace cudaledger::analyzer
