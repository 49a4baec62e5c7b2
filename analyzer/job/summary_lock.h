// What the other ranks or workers on this host have printed at their exits.
#pragma once

#include <map>
#include <string>

#include "analyzer/os/file.h"
#include "format/layout.h"

namespace cudaledger::analyzer {

// By a key for each finding, error or note: how much of it there was.
using Topics = std::map<uint64_t, uint64_t>;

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
