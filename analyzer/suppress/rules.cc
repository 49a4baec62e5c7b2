// Parses and applies suppression rules.
#include "analyzer/suppress/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "analyzer/suppress/matching.h"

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
  std::set<size_t> too_broad;
  std::map<size_t, std::string> uncertain;  // The first call that each hid.
  // `kept` is true for what the runtime or the driver holds for itself, which such a rule is rightly written
  // for.
  const auto apply = [&](const Origin& origin, auto has_type, uint64_t count, uint64_t bytes,
                         bool kept) -> RuleUse* {
    RuleMatch match = RuleMatch::kNone;
    const auto find = [&](auto from, FoundLine::How least) {
      return std::find_if(from, rules.end(), [&](const Rule& each) {
        const RuleMatch result = has_type(each.type) ? MatchRule(each, origin, least) : RuleMatch::kNone;
        if (result != RuleMatch::kNone) match = result;
        return result != RuleMatch::kNone;
      });
    };
    const auto guess = find(rules.begin(), FoundLine::kEdited);
    if (guess == rules.end()) return nullptr;
    const auto sure = find(guess, FoundLine::kSure);
    const auto number = static_cast<size_t>((sure != rules.end() ? sure : guess) - rules.begin());
    if (sure == rules.end()) uncertain.try_emplace(number, CallAndPlace(origin));
    if (match == RuleMatch::kEveryCall && !kept) {
      too_broad.insert(number);
      ++process.hidden_by_broad_rules;
    }
    RuleUse& use = uses[number];
    ++use.sites;
    use.count += count;
    use.bytes += bytes;
    return &use;
  };
  for (Site& site : process.sites) {
    const auto has_type = [&](std::string_view type) { return type == "leak" || type == site.kind->name; };
    RuleUse* use = site.IsFinding() ? apply(site.origin, has_type, site.totals.count,
                                            site.totals.bytes + site.totals.owned_bytes,
                                            site.held_by == "runtime" || site.held_by == kDriverFold)
                                    : nullptr;
    if (use == nullptr) continue;
    use->estimated |= site.kind->Is(kSampled);
    site.status = Status::kSuppressed;
    site.suppressed_by = use->rule;
  }
  std::erase_if(process.errors, [&](const Error& error) {
    return apply(
               error.origin, [&](std::string_view type) { return type == error.type; }, error.count, 0,
               false) != nullptr;
  });
  for (const size_t number : too_broad) {
    process.Warn(fmt::format(
        "the rule {} ({}) hides your own leaks: it matches only the call's name, or frames of the "
        "CUDA runtime, the driver or a thread's start, which every such call passes through. Remove "
        "it, or name your own function or file.",
        uses[number].rule, uses[number].place));
  }
  for (const auto& [number, call] : uncertain) {
    process.Warn(
        fmt::format("the rule {} ({}) hides {} by a line that has changed, so this may be a new finding in "
                    "place of the old one. Check it, and generate the rule again.",
                    uses[number].rule, uses[number].place, call));
  }
}

}  // namespace cudaledger::analyzer
