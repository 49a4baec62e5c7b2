// The report on some processes, and whether it passes.
#pragma once

#include "analyzer/model/process.h"

namespace cudaledger::analyzer {

struct RuleUse {
  std::string rule;
  std::string place;  // FILE:LINE.
  uint64_t sites = 0;
  uint64_t count = 0;
  uint64_t bytes = 0;
  bool estimated = false;
};

struct Report {
  std::vector<Process> processes;
  // The command that `run` started, if no ledger tells how it ended. Only that is set.
  std::optional<Process> command;
  std::vector<std::string> unreadable;
  size_t older_ledgers = 0;
  std::vector<RuleUse> rules;
  bool filtered = false;
  bool has_baseline = false;
  std::string since;
  std::string folder;  // Where ledgers were looked for.
};

// Those of all its processes, each once.
std::set<std::string> WarningsOf(const Report& report);

// Whether no process got as far as using CUDA.
bool SawNoCuda(const Report& report);
// Whether every process was tracked in full, and there was one that used CUDA.
bool IsConclusive(const Report& report);

// How many failed calls there were in the errors that `counts` accepts.
template <class Predicate>
uint64_t CountErrorsIf(const Report& report, Predicate counts) {
  uint64_t count = 0;
  for (const Process& process : report.processes) {
    for (const Error& error : process.errors) count += counts(error) ? error.count : 0;
  }
  return count;
}

// How many calls of all the processes were misuse, or else failed creates.
uint64_t CountErrors(const Report& report, bool misuse);

bool IsFailOnWord(std::string_view word);
// Whether --error-exitcode applies, given the words of --fail-on.
bool Fails(const Report& report, const std::vector<std::string>& fail_on);
bool Fails(const Site& site, const std::vector<std::string>& fail_on);
bool Fails(const Error& error, const std::vector<std::string>& fail_on);

}  // namespace cudaledger::analyzer
