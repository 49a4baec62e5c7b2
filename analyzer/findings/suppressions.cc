// Parses and applies suppression rules.
#include "analyzer/findings/suppressions.h"

#include <fmt/core.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "analyzer/symbols/names.h"

namespace cudaledger {
namespace {

// Before a pattern: it is tried on the blamed frame only.
constexpr char kBlamedOnly = '@';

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

// Without parameters, which is all that some debug info has.
std::string LastingFunction(const Frame& frame) {
  std::string bare = BareName(frame.function);
  if (bare == "lambda" || bare.ends_with("::lambda")) return bare;
  return frame.function.substr(0, frame.function.find('('));
}

bool MatchesFrame(std::string_view pattern, const Frame& frame) {
  const auto matches = [&](const std::string& text) {
    return !text.empty() && MatchesPattern(pattern, text);
  };
  return matches(frame.function) || matches(frame.full_name) || matches(LastingFunction(frame)) ||
         matches(frame.file) || matches(frame.binary->path());
}

bool Matches(std::string_view pattern, const Origin& origin) {
  if (pattern.starts_with(kBlamedOnly))
    return origin.Blamed() != nullptr && MatchesFrame(pattern.substr(1), *origin.Blamed());
  return MatchesPattern(pattern, origin.api) || MatchesPattern(pattern, origin.hooked_api) ||
         std::ranges::any_of(origin.frames,
                             [&](const Frame* frame) { return MatchesFrame(pattern, *frame); });
}

}  // namespace

absl::StatusOr<std::vector<Rule>> ParseSuppressions(std::string_view text, std::string_view file) {
  std::vector<Rule> rules;
  int number = 0;
  const std::vector<std::string> lines = absl::StrSplit(Normalised(text), '\n');
  for (const std::string& raw : lines) {
    const std::string place = fmt::format("{}:{}", file, ++number);
    // A lambda's name has a # in it, but no space before that.
    const std::string line = Trimmed(raw.substr(0, raw.find(" #")));
    if (line.empty() || line.starts_with('#')) continue;
    const auto refuse = [&](std::string_view why) {
      return absl::InvalidArgumentError(
          fmt::format("{}: line {}, \"{}\", {}", place, number, line.substr(0, 80), why));
    };
    const size_t colon = line.find(':');
    if (colon == std::string::npos) return refuse("is not a rule; write leak:PATTERN or KIND:PATTERN");
    Rule rule{absl::AsciiStrToLower(Trimmed(line.substr(0, colon))), Trimmed(line.substr(colon + 1)), place};
    if (!IsRuleType(rule.type))
      return refuse(
          "must begin with leak, a kind such as device_memory, or an error type such as double_release");
    if (rule.pattern.find_first_not_of("@^$") == std::string::npos)
      return refuse("has no pattern; write * to match everything");
    rules.push_back(std::move(rule));
  }
  return rules;
}

bool MatchesPattern(std::string_view pattern, std::string_view text) {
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

void Suppress(const std::vector<Rule>& rules, Process& process, std::vector<RuleUse>& uses) {
  const auto apply = [&](const Origin& origin, auto has_type, uint64_t count, uint64_t bytes) -> RuleUse* {
    const auto rule = std::ranges::find_if(
        rules, [&](const Rule& each) { return has_type(each.type) && Matches(each.pattern, origin); });
    if (rule == rules.end()) return nullptr;
    RuleUse& use = uses[static_cast<size_t>(rule - rules.begin())];
    ++use.sites;
    use.count += count;
    use.bytes += bytes;
    return &use;
  };
  for (Site& site : process.sites) {
    const auto has_type = [&](std::string_view type) { return type == "leak" || type == site.kind->name; };
    RuleUse* use = site.IsFinding() ? apply(site.origin, has_type, site.totals.count,
                                            site.totals.bytes + site.totals.owned_bytes)
                                    : nullptr;
    if (use == nullptr) continue;
    use->estimated |= site.kind->Is(kSampled);
    site.status = Status::kSuppressed;
    site.suppressed_by = use->rule;
  }
  std::erase_if(process.errors, [&](const Error& error) {
    return apply(
               error.origin, [&](std::string_view type) { return type == error.type; }, error.count, 0) !=
           nullptr;
  });
}

std::string PatternFor(const Origin& origin) {
  const Frame* frame = origin.Blamed();
  if (frame == nullptr || (frame->binary->path().empty() && !IsPython(*frame))) return origin.hooked_api;
  const std::string name = LastingFunction(*frame);
  std::string pattern = name.empty() ? fmt::format("/{}$", frame->binary->name()) : fmt::format("^{}$", name);
  // Every Python file has a <module>, so only the file tells them apart.
  if (IsPython(*frame) && name.starts_with('<')) {
    const size_t slash = frame->file.rfind('/');
    pattern = (slash == std::string::npos ? "^" + frame->file : frame->file.substr(slash)) + "$";
  }
  std::ranges::replace_if(
      pattern, [](char c) { return !absl::ascii_isprint(static_cast<unsigned char>(c)) || c == '#'; }, '*');
  return kBlamedOnly + pattern;
}

}  // namespace cudaledger
