// Judges ledgers, one after another, into a report.
#pragma once

#include <set>

#include "analyzer/attribution/site_cache.h"
#include "analyzer/compare/baseline.h"
#include "analyzer/findings/unseen_releases.h"
#include "analyzer/model/report.h"
#include "analyzer/suppress/rules.h"

namespace cudaledger::analyzer {

struct AnalysisOptions {
  SearchPaths paths;
  std::vector<Rule> rules;
  std::vector<std::string> mine;  // Patterns for code that is the user's wherever it lies.
  // Empty means all.
  std::set<std::string, std::less<>> kinds;
  std::set<int> devices;
  std::string since;
  std::optional<Baseline> baseline;
  bool keep_handles = false;
  bool keep_released_calls = false;  // A baseline implies it.
  bool keep_every_course = false;
};

// The report points into this.
class Analysis {
 public:
  explicit Analysis(AnalysisOptions options);

  void Add(const Ledger& ledger);
  Report& report() { return report_; }
  Symbolizer& symbolizer() { return symbolizer_; }

 private:
  void Filter(Process& process) const;

  AnalysisOptions options_;
  Symbolizer symbolizer_;
  KnownSites known_sites_;
  UnseenReleases unseen_releases_;
  Report report_;
};

// Whether every process was tracked in full, and there was one that used CUDA.
bool IsConclusive(const Report& report);

bool IsFailOnWord(std::string_view word);
// Whether --error-exitcode applies, given the words of --fail-on.
bool Fails(const Report& report, const std::vector<std::string>& fail_on);
bool Fails(const Site& site, const std::vector<std::string>& fail_on);
bool Fails(const Error& error, const std::vector<std::string>& fail_on);

}  // namespace cudaledger::analyzer
