// Formats values for people.
#include "analyzer/render/phrases.h"

#include <fmt/format.h>

#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

namespace cudaledger::analyzer {
namespace {

// The length of the character that starts `text`, or 0 if it is invalid or could steer a terminal.
size_t HarmlessCharacter(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= ' ' && lead != 0x7F ? 1 : 0;
  const size_t length = lead >= 0xF8 || lead < 0xC0 ? 0 : lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (length == 0 || text.size() < length) return 0;
  uint32_t code = lead & (0x7FU >> length);
  for (const char c : text.substr(1, length - 1)) {
    if ((c & 0xC0) != 0x80) return 0;
    code = code << 6 | (c & 0x3FU);
  }
  constexpr uint32_t kLeast[] = {0, 0, 0xA0, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  const bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code < kLeast[length] || code > 0x10FFFF || surrogate || reorders ? 0 : length;
}

// Relative to the working folder if it is inside that; else its last two parts.
std::string_view ShortPath(std::string_view path) {
  static const std::string kHere = [] {
    std::error_code error;
    return std::filesystem::current_path(error).string() + "/";
  }();
  if (kHere.size() > 2 && path.starts_with(kHere)) return path.substr(kHere.size());
  const size_t last = path.rfind('/');
  const size_t before = last == 0 || last == std::string_view::npos ? 0 : path.rfind('/', last - 1);
  return before == 0 || before == std::string_view::npos ? path : path.substr(before + 1);
}

std::string Address(const Frame& frame) {
  if (frame.module->path.empty()) return fmt::format("generated code at {:#x}", frame.offset);
  return fmt::format("{}+{:#x}", frame.module->name(), frame.offset);
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = HarmlessCharacter(text);
    result += length != 0 ? std::string(text.substr(0, length))
                          : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string ShellQuoted(std::string_view text) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(static_cast<unsigned char>(c)) ||
           std::string_view("_-+=/.,:@%").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  return "'" + absl::StrReplaceAll(std::string(text), {{"'", "'\\''"}}) + "'";
}

std::string Number(uint64_t value) {
  return value < 1000 ? std::to_string(value) : fmt::format("{},{:03}", Number(value / 1000), value % 1000);
}

std::string Size(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto value = static_cast<double>(bytes) / 1024;
  const char* unit = "KMGTPE";
  for (; value >= 1023.5; value /= 1024) ++unit;
  return fmt::format("{:.{}f} {}iB", value, value < 99.95 ? 1 : 0, *unit);
}

std::string Duration(uint64_t microseconds) {
  const uint64_t seconds = microseconds / 1'000'000;
  if (seconds == 0) return fmt::format("{} ms", microseconds / 1000);
  if (seconds < 60) return fmt::format("{}.{} s", seconds, microseconds / 100'000 % 10);
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  if (seconds < 48 * 3600) return fmt::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
  return fmt::format("{} days {} h", seconds / 86400, seconds / 3600 % 24);
}

std::string Count(uint64_t count, std::string_view singular, std::string_view plural) {
  if (count != 1 && plural.empty()) return fmt::format("{} {}s", Number(count), singular);
  return fmt::format("{} {}", Number(count), count == 1 ? singular : plural);
}

std::string Amounts(const std::vector<Amount>& amounts, size_t most) {
  std::vector<std::string> parts;
  for (const Amount& amount : amounts) {
    if (parts.size() == most) {
      parts.push_back(Count(amounts.size() - most, "more kind"));
      break;
    }
    parts.push_back(Count(amount.count, amount.kind->singular, amount.kind->plural) +
                    (amount.bytes != 0 ? " (" + Size(amount.bytes) + ")" : ""));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string FrameName(const Frame& frame) { return frame.function.empty() ? Address(frame) : frame.function; }

std::string FramePlace(const Frame& frame) {
  if (IsPython(frame)) {
    if (!frame.cell.empty()) return fmt::format("{}, line {}", frame.cell, frame.line);
    if (frame.line == 0) return std::string(ShortPath(frame.file));
  }
  if (frame.line != 0) return fmt::format("{}:{}", ShortPath(frame.file), frame.line);
  return frame.function.empty() ? "" : Address(frame);
}

std::string ShortPlace(const Frame& frame) { return frame.line != 0 ? FramePlace(frame) : FrameName(frame); }

std::string OneLine(const AttributedStack& stack) {
  const Frame* frame = stack.Blamed();
  if (frame == nullptr) return stack.api;
  const std::string place = FramePlace(*frame);
  return fmt::format("{}{}in {}{}{}", stack.api, stack.api.empty() ? "" : " ", FrameName(*frame),
                     place.empty() ? "" : " ", place);
}

}  // namespace cudaledger::analyzer
