// Finds the release calls that a program has, but that the static runtime may have refused before any hook.
#pragma once

#include "analyzer/attribution/stack_reader.h"
#include "analyzer/symbols/call_sites.h"

namespace cudaledger::analyzer {

// Serves all the ledgers of a report, so that each binary is searched once for each call.
class UnseenReleases {
 public:
  // Sets `unseen_release` on the first site of each finding that has one.
  void Find(const Ledger& ledger, const StackReader& stacks, const std::vector<Finding>& findings,
            Process& process);

 private:
  struct Call {
    CallSite site;
    AttributedStack stack;
  };

  // Those outside the runtime itself.
  const std::vector<Call>& CallsOf(Binary& binary, std::string_view name);

  std::map<std::pair<const Binary*, std::string>, std::vector<Call>> calls_;
};

}  // namespace cudaledger::analyzer
