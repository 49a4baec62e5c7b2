// Analyzes ledgers, one after another, into a report.
#pragma once

#include "analyzer/attribution/site_cache.h"
#include "analyzer/compare/baseline.h"
#include "analyzer/findings/unseen_releases.h"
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
  bool fail_on_rose = false;
  bool fail_on_lost = false;
  bool blocks_are_unreleased = false;  // Those that the program holds in the frameworks' pools.
  bool keep_handles = false;
  bool keep_released_calls = false;  // A baseline implies it.
  bool keep_every_series = false;
  // Growth is judged as of this time, if that is before the end.
  uint64_t judge_at_unix_us = UINT64_MAX;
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
  SiteCache site_cache_;
  UnseenReleases unseen_releases_;
  Report report_;
};

}  // namespace cudaledger::analyzer
