// Tells the findings that an earlier report had from those that are new or larger.
#pragma once

#include "analyzer/compare/baseline_file.h"
#include "analyzer/compare/matching.h"

namespace cudaledger::analyzer {

// Each process is allowed what the old report's worst process had, so the number of ranks may change.
class Baseline {
 public:
  explicit Baseline(OldReport old);

  // Sets the baseline status of findings and errors, moves the known errors aside, and warns of uncertain
  // matches.
  void Compare(Process& process);

 private:
  // What one process has at one call path.
  struct Entry {
    SiteKey key;
    Severity severity;
    std::vector<BaselineStatus*> statuses = {};
  };
  using Entries = std::map<uint64_t, Entry>;

  // The old report's entries with that fingerprint. It does not say which frames were the user's, so their
  // paths have the frames with these names.
  const Entries& Allowed(Fingerprint fingerprint, const std::set<uint64_t>& names);
  void CompareEntries(Fingerprint fingerprint, Entries& now, bool same_build);
  // With the error's type, and as the file has it if an earlier version wrote that.
  Fingerprint FingerprintInFile(Fingerprint fingerprint, const AttributedStack& stack, std::string_view kind,
                                std::string_view error_type) const;

  std::set<SiteHash> ids_;
  std::map<Fingerprint, std::map<size_t, std::vector<OldEntry>>> old_;  // By fingerprint, then by process.
  std::map<std::pair<Fingerprint, std::set<uint64_t>>, Entries> allowed_;
  std::set<std::vector<std::string>> initializers_;  // Their names in each old stack that has any.
};

}  // namespace cudaledger::analyzer
