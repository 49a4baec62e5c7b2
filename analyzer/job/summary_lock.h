// What the other ranks or workers on this host have printed at their exits, and what is left to print.
#pragma once

#include "analyzer/model/group.h"
#include "analyzer/os/file.h"

namespace cudaledger::analyzer {

// Holds the folder's lock, if that can be had in a few seconds, so that one process prints at a time.
class SummaryLock {
 public:
  // Only what went to the same place as `fd` counts.
  SummaryLock(std::string ledger_path, const format::JobInfo& job_info, int fd);

  size_t earlier() const { return earlier_; }
  const PrintedAmounts& printed() const { return printed_; }
  void MarkPrinted(const PrintedAmounts& amounts) const;

 private:
  std::string path_;
  File folder_{-1};
  uint64_t log_file_;
  size_t earlier_ = 0;
  PrintedAmounts printed_;
};

UnreportedFindings UnreportedOf(const Process& process, const PrintedAmounts& printed);

}  // namespace cudaledger::analyzer
