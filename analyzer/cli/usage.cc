// Looks at the words before the parser does, with the parser's own lists of commands and flags.
#include "analyzer/cli/usage.h"

#include <fmt/format.h>

#include <filesystem>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "analyzer/cli/terminal.h"

namespace cudaledger::analyzer {
namespace {

constexpr size_t kMaxSlips = 2;

size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

// Empty if none is near enough.
std::string Nearest(const std::string& typed, const std::vector<std::string>& names) {
  const auto distance = [&](const std::string& name) {
    return typed.size() > kMaxSlips && name.starts_with(typed)
               ? 1
               : EditDistance(absl::AsciiStrToLower(typed), name);
  };
  const auto best = std::ranges::min_element(names, {}, distance);
  return best != names.end() && distance(*best) <= std::min(kMaxSlips, typed.size() - 1) ? *best : "";
}

absl::Status UnknownCommand(const CLI::App& app, const std::vector<std::string>& words) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (!command->get_group().empty()) names.push_back(command->get_name());
  }
  const std::string& word = words.front();
  std::error_code error;
  std::string meant = word.find('/') == std::string::npos ? Nearest(word, names) : "";
  if (meant.empty()) {
    const bool is_ledger =
        word.ends_with(".ledger") || (words.size() == 1 && std::filesystem::is_directory(word, error));
    const bool is_pid = std::ranges::all_of(word, absl::ascii_isdigit);
    meant = fmt::format("{} {}", is_pid ? "attach" : is_ledger ? "report" : "run --", fmt::join(words, " "));
  }
  return absl::InvalidArgumentError(
      fmt::format("\"{}\" is not a command. Did you mean `cudaledger {}`? See --help.", word, meant));
}

absl::Status UnknownFlag(const CLI::App& command, const std::string& flag) {
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back(name);
  }
  const std::string meant = Nearest(flag.substr(2), names);
  return absl::InvalidArgumentError(
      fmt::format("{} has no option {}. {}See --help.", command.get_name(), flag,
                  meant.empty() ? "" : fmt::format("Did you mean --{}? ", meant)));
}

}  // namespace

absl::StatusOr<std::vector<std::string>> NormalizeArguments(const CLI::App& app,
                                                            std::vector<std::string> words) {
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  if (words.empty() || words.front().empty() || words.front().starts_with('-')) return words;
  const auto commands =
      app.get_subcommands([&](const CLI::App* each) { return each->get_name() == words.front(); });
  if (commands.empty()) return UnknownCommand(app, words);
  const CLI::App& command = *commands.front();
  for (size_t at = 1; at < words.size() && words[at] != "--"; ++at) {
    // From here on, the words are the traced program's.
    if (!words[at].starts_with('-') && command.get_positionals_at_end()) break;
    if (!words[at].starts_with('-')) continue;
    const std::string flag = words[at].substr(0, words[at].find('='));
    const CLI::Option* option = command.get_option_no_throw(flag);
    if (option == nullptr && flag.starts_with("--") && flag.size() > 2) return UnknownFlag(command, flag);
    if (option == nullptr || option->get_items_expected_max() == 0) continue;
    // The parser would take the next word for the value, as after `--output=$UNSET`.
    if (words[at] == flag + '=') {
      words[at] = flag;
      words.emplace(words.begin() + static_cast<ptrdiff_t>(at) + 1);
    }
    if (words[at] == flag) ++at;
  }
  return words;
}

std::string HelpFormatter::make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const {
  std::string help = Formatter::make_help(app, std::move(name), mode);
  if (!HasScreen()) return help;
  const size_t width = std::max(Terminal::size().columns, 2 * get_column_width());
  std::vector<std::string> lines;
  for (std::string line : std::vector<std::string>(absl::StrSplit(help, '\n'))) {
    const size_t indent = line.starts_with(' ') ? get_column_width() : 0;
    for (size_t end = 0;
         line.size() > width && (end = line.rfind(' ', width)) != std::string::npos && end > indent;) {
      lines.push_back(line.substr(0, end));
      line.replace(0, end + 1, indent, ' ');
    }
    lines.push_back(std::move(line));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

}  // namespace cudaledger::analyzer
