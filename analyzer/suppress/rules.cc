// Reads a suppression file line by line, in whatever encoding it was saved.
#include "analyzer/suppress/rules.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "analyzer/suppress/matching.h"
#include "catalog/kinds.h"
#include "format/records.h"

namespace cudaledger::analyzer {
namespace {

constexpr std::string_view kAnyFrames = "...";

// Windows tools save UTF-16. Symbols and paths beyond its first plane are left to wildcards.
std::string FromUtf16(std::string_view bytes, bool big_endian) {
  std::string text;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const unsigned code = static_cast<unsigned char>(bytes[at + (big_endian ? 0 : 1)]) << 8U |
                          static_cast<unsigned char>(bytes[at + (big_endian ? 1 : 0)]);
    if (code >= 0x800) text += static_cast<char>(0xE0 | code >> 12);
    if (code >= 0x80) text += static_cast<char>((code >= 0x800 ? 0x80 : 0xC0) | (code >> 6 & 0x3F));
    text += static_cast<char>(code >= 0x80 ? 0x80 | (code & 0x3F) : code);
  }
  return text;
}

std::string Normalised(std::string_view bytes) {
  const bool big_endian = bytes.starts_with("\xFE\xFF");
  const std::string text =
      big_endian || bytes.starts_with("\xFF\xFE") ? FromUtf16(bytes, big_endian) : std::string(bytes);
  // Byte order marks, which joined files have in the middle too; no-break spaces; the end mark of DOS.
  return absl::StrReplaceAll(
      text,
      {{"\xEF\xBB\xBF", ""}, {"\xC2\xA0", " "}, {"\r\n", "\n"}, {"\r", "\n"}, {"\t", " "}, {"\x1A", ""}});
}

std::string Trimmed(const std::string& text) { return std::string(absl::StripAsciiWhitespace(text)); }

bool IsRuleType(std::string_view type) {
  return type == "leak" || FindKind(type) != nullptr || std::ranges::count(format::kErrorNames, type) != 0;
}

// The path must match up to its end, and from the start of a folder's or file's name.
std::optional<CodePlace> ParsePlace(std::string text) {
  if (text.ends_with('$')) text.pop_back();
  const size_t split = text.find_last_of(":+");
  if (split == std::string::npos || split == 0) return std::nullopt;
  CodePlace place{text.substr(0, split)};
  const std::string number = text.substr(split + 1);
  if (text[split] == ':' ? !absl::SimpleAtoi(number, &place.line) || place.line <= 0
                         : !number.starts_with("0x") || !absl::SimpleHexAtoi(number, &place.offset))
    return std::nullopt;
  if (place.path.starts_with("./")) place.path.erase(0, 2);
  if (!place.path.starts_with('^') && !place.path.starts_with('/')) place.path.insert(0, "/");
  place.path += '$';
  return place;
}

// What follows "at": a place, and perhaps a hash.
std::optional<CodePlace> ParseHashedPlace(const std::string& text) {
  constexpr size_t kHashDigits = 16;
  if (std::optional<CodePlace> place = ParsePlace(text)) return place;
  const size_t space = text.rfind(' ');
  if (space == std::string::npos || text.size() - space - 1 != kHashDigits) return std::nullopt;
  std::optional<CodePlace> place = ParsePlace(Trimmed(text.substr(0, space)));
  return place && absl::SimpleHexAtoi(text.substr(space + 1), &place->hash) ? place : std::nullopt;
}

// Builds rules line by line. Each step gives what is wrong with the line, or nothing.
class RuleParser {
 public:
  std::string_view Take(const std::string& line, const std::string& place) {
    const std::string word = absl::AsciiStrToLower(line.substr(0, line.find(' ')));
    if (word != "at" && word != "from" && word != "outermost") return Begin(line, place);
    if (rules.empty()) return "continues a rule, but there is none before it";
    if (rules.back().outermost) return "comes after outermost, which ends a rule";
    const std::string rest = Trimmed(line.substr(word.size()));
    if (word == "from") return AddCaller(rest);
    if (word == "at") return AddPlace(rest);
    // Any frames may follow a rule's last, unless this says otherwise.
    rules.back().outermost = !after_any_;
    return rest.empty() ? "" : "has more after outermost";
  }

  std::vector<Rule> rules;

 private:
  std::string_view Begin(const std::string& line, const std::string& place) {
    const size_t colon = line.find(':');
    if (colon == std::string::npos) return "is not a rule; write leak:PATTERN or KIND:PATTERN";
    Rule& rule = rules.emplace_back(
        Rule{absl::AsciiStrToLower(Trimmed(line.substr(0, colon))), Trimmed(line.substr(colon + 1)), place});
    if (!IsRuleType(rule.type))
      return "must begin with leak, a kind such as device_memory, or an error type such as double_release";
    rule.blamed_only = rule.pattern.starts_with(kBlamedOnly);
    after_any_ = false;
    return AddFrame(rule.pattern.substr(rule.blamed_only ? 1 : 0));
  }

  std::string_view AddFrame(const std::string& pattern) {
    if (pattern.find_first_not_of("@^$") == std::string::npos)
      return "has no pattern; write * to match everything";
    rules.back().frames.push_back({pattern, ParsePlace(pattern), {}, std::exchange(after_any_, false)});
    return "";
  }

  std::string_view AddCaller(const std::string& text) {
    if (text == kAnyFrames) {
      after_any_ = true;
      return "";
    }
    constexpr std::string_view kAt = " at ";
    const size_t at = text.find(kAt);
    const std::string_view problem = AddFrame(Trimmed(text.substr(0, at)));
    return !problem.empty() || at == std::string::npos ? problem
                                                       : AddPlace(Trimmed(text.substr(at + kAt.size())));
  }

  std::string_view AddPlace(const std::string& text) {
    std::optional<CodePlace>& place = rules.back().frames.back().at;
    if (place || after_any_) return "must follow a pattern that has no place yet";
    place = ParseHashedPlace(text);
    return place ? "" : "has no place after at; write FILE:LINE or MODULE+0xOFFSET";
  }

  bool after_any_ = false;
};

}  // namespace

absl::StatusOr<std::vector<Rule>> ParseSuppressions(std::string_view text, std::string_view file) {
  RuleParser parser;
  int number = 0;
  const std::vector<std::string> lines = absl::StrSplit(Normalised(text), '\n');
  for (const std::string& raw : lines) {
    const std::string place = fmt::format("{}:{}", file, ++number);
    // A lambda's name has a # in it, but no space before that.
    const std::string line = Trimmed(raw.substr(0, raw.find(" #")));
    if (line.empty() || line.starts_with('#')) continue;
    if (const std::string_view problem = parser.Take(line, place); !problem.empty()) {
      return absl::InvalidArgumentError(
          fmt::format("{}: line {}, \"{}\", {}", place, number, line.substr(0, 80), problem));
    }
  }
  return std::move(parser.rules);
}

std::string Rule::Title() const {
  return fmt::format("{}:{}{}", type, pattern, frames.size() > 1 ? " from " + frames[1].text : "");
}

}  // namespace cudaledger::analyzer
