// Tells the frames of the runtime, libraries, packages and the system from the user's.
#pragma once

#include <span>

#include "analyzer/model/frame.h"

namespace cudaledger::analyzer {

// Sets the frame's category and what goes with it, unless that has been done. `mine` has the patterns of
// --mine.
FrameCategory Categorize(Frame& frame, std::span<const std::string> mine);

// Whether a pattern of --mine names the frame's source file or its module.
bool IsMine(const Frame& frame, std::span<const std::string> mine);

inline constexpr std::string_view kSystemName = "system libraries";
bool IsSystemLibrary(std::string_view file_name);

}  // namespace cudaledger::analyzer
