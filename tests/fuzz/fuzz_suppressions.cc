// Fuzzes the suppression parser and matcher, and with the same text the line hashes and the name shortener.
#include <cstdlib>

#include "absl/strings/str_split.h"
#include "analyzer/attribution/pattern.h"
#include "analyzer/suppress/matching.h"
#include "analyzer/symbols/names.h"
#include "analyzer/symbols/source_cache.h"
#include "analyzer/symbols/symbolizer.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  const cudaledger::analyzer::SearchPaths paths;
  const cudaledger::analyzer::Binary binary({"/app", "", 0, 0}, paths);
  const cudaledger::analyzer::Frame frame{text, text, "app.cc", 1, false, &binary};
  cudaledger::analyzer::AttributedStack stack;
  stack.frames.assign(3, &frame);
  stack.sources = std::make_shared<cudaledger::analyzer::SourceCache>(0);
  for (const std::string& file : {text, "leak:" + text, "leak:*\nfrom " + text, "leak:*\nat " + text}) {
    const auto rules = cudaledger::analyzer::ParseSuppressions(file, "fuzz");
    if (!rules.ok() && !std::string(rules.status().message()).starts_with("fuzz:")) std::abort();
    for (const cudaledger::analyzer::Rule& rule : rules.value_or(std::vector<cudaledger::analyzer::Rule>())) {
      cudaledger::analyzer::MatchRule(rule, stack);
      // Without anchors, a pattern matches its own text.
      const bool anchored = rule.pattern.starts_with('^') || rule.pattern.ends_with('$');
      if (!cudaledger::analyzer::MatchesPattern(rule.pattern, rule.pattern) && !anchored) std::abort();
    }
  }
  // A line is found again below a blank one that was added.
  const cudaledger::analyzer::LineHashes before(absl::StrSplit(text, '\n')),
      after(absl::StrSplit("\n" + text, '\n'));
  if (before.At(1) != 0 && after.Find(before.At(1), 1).line != 2) std::abort();
  cudaledger::analyzer::Shorten(text);
  return 0;
}
