// What the other ranks or workers on this host have printed at their exits.
#pragma once

#include "analyzer/model/group.h"
#include "analyzer/os/file.h"

namespace cudaledger::analyzer {

// Holds the folder's lock, if that can be had in a few seconds, so that one process prints at a time.
class Turn {
 public:
  // Only what went to the same place as `fd` counts.
  Turn(std::string ledger_path, const format::JobInfo& member, int fd);

  size_t earlier() const { return earlier_; }
  const Topics& told() const { return told_; }
  void Tell(const Topics& topics) const;

 private:
  std::string path_;
  File folder_{-1};
  uint64_t log_file_;
  size_t earlier_ = 0;
  Topics told_;
};

}  // namespace cudaledger::analyzer
