// Fuzzes the suppression parser and the pattern matcher, and the name shortener with the same text.
#include <cstdlib>

#include "analyzer/findings/suppressions.h"
#include "analyzer/symbols/names.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  for (const std::string& file : {text, "leak:" + text}) {
    const auto rules = cudaledger::ParseSuppressions(file, "fuzz");
    if (!rules.ok() && !std::string(rules.status().message()).starts_with("fuzz:")) std::abort();
    for (const cudaledger::Rule& rule : rules.value_or(std::vector<cudaledger::Rule>())) {
      // Without anchors, a pattern matches its own text.
      const bool anchored = rule.pattern.starts_with('^') || rule.pattern.ends_with('$');
      if (!cudaledger::MatchesPattern(rule.pattern, rule.pattern) && !anchored) std::abort();
    }
  }
  cudaledger::Shorten(text);
  return 0;
}
