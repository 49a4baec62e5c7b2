// Checks and combines flags and variables.
#include "analyzer/cli/settings.h"

#include <fmt/format.h>

#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "analyzer/model/report.h"

namespace cudaledger::analyzer {
namespace {

char Separator(const SettingInfo& info) { return info.type == SettingInfo::kPaths ? ':' : ','; }

std::vector<std::string> Split(const SettingInfo& info, const std::string& text) {
  std::vector<std::string> items = absl::StrSplit(text, Separator(info), absl::SkipWhitespace());
  if (info.type != SettingInfo::kWords) return items;
  for (std::string& item : items) absl::StripAsciiWhitespace(&item);
  return items;
}

// What is wrong with the value; empty if nothing.
std::string Problem(Setting setting, const std::string& text) {
  const SettingInfo& info = Info(setting);
  if (setting == Setting::kWeight && text != "bytes" && text != "count")
    return fmt::format("\"{}\" is not bytes or count", text);
  if (info.type == SettingInfo::kText || info.type == SettingInfo::kPaths) return "";
  if (info.type != SettingInfo::kWords) {
    if (ParseNumber(info, text)) return "";
    return fmt::format(
        "\"{}\" is not {}{}", text, Expected(info),
        info.type == SettingInfo::kSwitch ? "" : fmt::format(" from {} to {}", info.min, info.max));
  }
  if (Split(info, text).empty()) return "the list is empty";
  for (const std::string& word : Split(info, text)) {
    if (int device = 0; setting == Setting::kDevice && (!absl::SimpleAtoi(word, &device) || device < 0))
      return fmt::format("\"{}\" is not a device's number", word);
    if (setting == Setting::kMine && word.find_first_not_of("^$") == std::string::npos)
      return fmt::format("\"{}\" is no pattern; name a package, a folder or a file", word);
    if (setting == Setting::kFailOn && !IsFailOnWord(word)) {
      return fmt::format("\"{}\" is not one of unreleased, reclaimed, growing, rose, lost, misuse, {}", word,
                         fmt::join(format::kErrorNames, ", "));
    }
    if (setting == Setting::kKind && (FindKind(word) == nullptr || word != FindKind(word)->name)) {
      std::vector<std::string_view> names;
      for (const KindInfo& kind : std::span(kKinds).first(kFirstPoolKind)) {
        if (std::ranges::count(names, kind.name) == 0) names.emplace_back(kind.name);
      }
      return fmt::format("\"{}\" is not a kind; the kinds are {}", word, fmt::join(names, ", "));
    }
  }
  return "";
}

std::string Variable(Setting setting) {
  const char* value = std::getenv(Info(setting).variable);
  return value == nullptr ? "" : value;
}

}  // namespace

void Settings::Give(Setting setting, const std::string& value) {
  const SettingInfo& info = Info(setting);
  std::string& text = given_[setting];
  const bool list = info.type == SettingInfo::kPaths || info.type == SettingInfo::kWords;
  text = list && !text.empty() ? text + Separator(info) + value : value;
}

absl::Status Settings::CheckFlags() const {
  for (const auto& [setting, text] : given_) {
    const std::string problem = Problem(setting, text);
    if (!problem.empty())
      return absl::InvalidArgumentError(fmt::format("{}: {}", Info(setting).flag, problem));
  }
  return absl::OkStatus();
}

std::vector<std::string> Settings::BadVariables(SettingInfo::Reader reader) const {
  std::vector<std::string> problems;
  for (size_t i = 0; i < std::size(kSettings); ++i) {
    const auto setting = static_cast<Setting>(i);
    if (kSettings[i].reader != reader || given_.contains(setting) || Variable(setting).empty()) continue;
    const std::string problem = Problem(setting, Variable(setting));
    if (!problem.empty())
      problems.push_back(fmt::format("{} is ignored: {}", kSettings[i].variable, problem));
  }
  return problems;
}

std::string Settings::Text(Setting setting) const {
  if (given_.contains(setting)) return given_.at(setting);
  std::string variable = Variable(setting);
  return !variable.empty() && Problem(setting, variable).empty() ? variable : Info(setting).default_value;
}

std::vector<std::string> Settings::List(Setting setting) const { return Split(Info(setting), Text(setting)); }

}  // namespace cudaledger::analyzer
