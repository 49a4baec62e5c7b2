// The patterns of suppression rules, of --mine and of the frameworks' rules.
#pragma once

#include <cstddef>
#include <string_view>

namespace cudaledger::analyzer {

// Anywhere in the text, unless anchored by ^ or $; * stands for anything.
inline bool MatchesPattern(std::string_view pattern, std::string_view text) {
  bool at_start = pattern.starts_with('^');
  if (at_start) pattern.remove_prefix(1);
  const bool to_end = pattern.ends_with('$');
  if (to_end) pattern.remove_suffix(1);
  for (;; at_start = false) {
    const size_t star = pattern.find('*');
    const std::string_view piece = pattern.substr(0, star);
    if (star == std::string_view::npos && to_end) return at_start ? text == piece : text.ends_with(piece);
    const size_t found = at_start && !text.starts_with(piece) ? std::string_view::npos : text.find(piece);
    if (found == std::string_view::npos || star == std::string_view::npos)
      return found != std::string_view::npos;
    text.remove_prefix(found + piece.size());
    pattern.remove_prefix(star + 1);
  }
}

}  // namespace cudaledger::analyzer
