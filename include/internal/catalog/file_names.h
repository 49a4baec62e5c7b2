// Matches names against lists of them, and tells a library's name from its file's.
#pragma once

#include <algorithm>
#include <string_view>

namespace cudaledger {

inline constexpr std::string_view kHeapLibrary = "libcudaledger_heap.so";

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

}  // namespace cudaledger
