// Parses users' rules for hiding findings, in LeakSanitizer's syntax with more lines for callers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace cudaledger::analyzer {

// FILE:LINE, or MODULE+OFFSET if `line` is 0.
struct CodePlace {
  std::string path;  // A pattern.
  int line = 0;
  uint64_t offset = 0;
  uint64_t hash = 0;  // Of the line, or of the module's build; 0 if none was given.
};

// What a rule asks of one frame.
struct FramePattern {
  std::string text;
  std::optional<CodePlace> text_as_place;
  std::optional<CodePlace> at;
  bool after_any = false;  // Any frames may lie between it and the one before.
};

struct Rule {
  // Its first line and its first caller.
  std::string Title() const;

  std::string type;     // "leak", a kind or an error type.
  std::string pattern;  // As its first line has it.
  std::string place;
  bool blamed_only = false;
  std::vector<FramePattern> frames = {};  // Innermost first; at least one.
  bool outermost = false;                 // No more of the user's frames may follow.
};

// `file` names the text in errors.
absl::StatusOr<std::vector<Rule>> ParseSuppressions(std::string_view text, std::string_view file);

}  // namespace cudaledger::analyzer
