// Keeps a report up to date with running processes.
#pragma once

#include <list>

#include "analyzer/discovery/live_process.h"
#include "analyzer/pipeline/analysis.h"

namespace cudaledger::analyzer {

class LiveReport {
 public:
  // Follows the process if `pid` is not 0, and else the ledger, or the folder's newest run.
  LiveReport(AnalysisOptions options, pid_t pid, std::string path)
      : analysis_(std::move(options)), pid_(pid), path_(std::move(path)) {}

  // Fails only if there is no ledger, and waiting cannot bring one.
  absl::Status Refresh();

  const Report& report() { return analysis_.report(); }
  // Why there is no process yet.
  const std::string& awaited() const { return awaited_; }
  // Whether there are processes, and none runs.
  bool ended() const;
  // Whether one process may follow another, so that an end may be only a pause.
  bool may_resume() const { return may_resume_; }

 private:
  struct Followed {
    OpenLedger source;
    bool running = true;
    std::vector<RuleUse> uses = {};  // What the suppressions hid at its latest reading.
  };

  absl::StatusOr<std::vector<std::string>> ListPaths();
  absl::Status Discover();
  void SumRuleUses();
  bool Follows(const std::string& path) const;

  // It lasts, so that each address is resolved once.
  Analysis analysis_;
  const pid_t pid_;
  const std::string path_;
  std::list<Followed> followed_;
  std::string awaited_;
  bool may_resume_ = false;
};

}  // namespace cudaledger::analyzer
