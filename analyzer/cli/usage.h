// Helps a user who types a command line by habit, or with a slip.
#pragma once

#include <CLI/App.hpp>
#include <CLI/Formatter.hpp>

#include "absl/status/statusor.h"

namespace cudaledger::analyzer {

// Gives the parser the words that it understands for those that were typed, or says what was probably meant.
absl::StatusOr<std::vector<std::string>> NormalizeArguments(const CLI::App& app,
                                                            std::vector<std::string> words);

// Breaks the lines of the help that are wider than the terminal.
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override;
};

}  // namespace cudaledger::analyzer
