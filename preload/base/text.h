// A string of bounded size, for paths and messages.
#pragma once

#include <algorithm>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <string_view>

namespace cudaledger::preload {

// What does not fit is cut off.
template <size_t kSize>
class Text {
 public:
  Text& Append(std::string_view text) {
    const size_t length = std::min(text.size(), kSize - 1 - size_);
    if (length != 0) std::memcpy(data_ + size_, text.data(), length);
    return Truncate(size_ + length);
  }
  // As one word of a shell command.
  Text& AppendQuoted(std::string_view text) {
    if (text.find_first_of(" \t\"$&'()*;<>?[\\]`|~#!{") == std::string_view::npos) return Append(text);
    Append("'");
    for (const char& c : text) Append(c == '\'' ? "'\\''" : std::string_view(&c, 1));
    return Append("'");
  }
  __attribute__((format(printf, 2, 3))) Text& Format(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    FormatList(format, arguments);
    va_end(arguments);
    return *this;
  }
  __attribute__((format(printf, 2, 0))) Text& FormatList(const char* format, va_list arguments) {
    const int length = std::vsnprintf(data_ + size_, kSize - size_, format, arguments);
    return Truncate(std::min(size_ + static_cast<size_t>(std::max(length, 0)), kSize - 1));
  }
  Text& Truncate(size_t size) {
    size_ = size;
    data_[size] = '\0';
    return *this;
  }
  Text& Assign(std::string_view text) { return Truncate(0).Append(text); }

  const char* c_str() const { return data_; }
  char* data() { return data_; }
  std::string_view view() const { return {data_, size_}; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

 private:
  size_t size_ = 0;
  char data_[kSize] = {};
};

using Path = Text<PATH_MAX>;

// std::string_view::substr can throw, which would need the C++ library.
constexpr std::string_view After(std::string_view text, size_t count) {
  text.remove_prefix(std::min(count, text.size()));
  return text;
}
constexpr std::string_view First(std::string_view text, size_t count) {
  return {text.data(), std::min(count, text.size())};
}
constexpr std::string_view BaseName(std::string_view path) { return After(path, path.rfind('/') + 1); }
constexpr std::string_view FolderOf(std::string_view path) { return First(path, path.rfind('/')); }

}  // namespace cudaledger::preload
