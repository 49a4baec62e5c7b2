// Users' rules for hiding findings, in LeakSanitizer's syntax.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzer/findings/report.h"

namespace cudaledger {

struct Rule {
  std::string type;  // "leak", a kind or an error type.
  std::string pattern;
  std::string place;
};

// `file` names the text in errors.
absl::StatusOr<std::vector<Rule>> ParseSuppressions(std::string_view text, std::string_view file);

// Anywhere in the text, unless anchored by ^ or $; * stands for anything.
bool MatchesPattern(std::string_view pattern, std::string_view text);

// Marks sites and removes errors. `uses` has one entry for each rule.
void Suppress(const std::vector<Rule>& rules, Process& process, std::vector<RuleUse>& uses);

// A pattern that matches what blames the same function.
std::string PatternFor(const Origin& origin);

}  // namespace cudaledger
