// Tells the findings that an earlier report had from those that are new or larger.
#pragma once

#include <map>

#include "analyzer/findings/report.h"
#include "analyzer/read/old_report.h"

namespace cudaledger {

// Each process is allowed what the old report's worst process had, so the number of ranks may change.
class Baseline {
 public:
  explicit Baseline(const OldReport& old);

  // Sets the standing of findings and errors, and moves the known errors aside.
  void Compare(Process& process) const;

 private:
  void CompareSites(Process& process) const;
  void CompareErrors(Process& process) const;

  std::vector<OldEntry> sites_;
  std::map<uint64_t, OldEntry> errors_;
};

}  // namespace cudaledger
