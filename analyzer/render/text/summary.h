// What frames a text report: the warnings at its top and the verdict at its end.
#pragma once

#include "analyzer/job/group.h"
#include "analyzer/render/text/page.h"

namespace cudaledger::analyzer {

struct Verdicts {
  std::string words;  // "2 findings, 1 growing".
  bool alarming = false;
};

// A finding that several processes of a group share counts once.
Verdicts VerdictsOn(const Report& report, const std::vector<Group>& groups);

// `who` may be empty.
std::string Describe(const Gap& gap, const std::string& who);
void PrintGap(Page& page, const Gap& gap, const std::string& who);

}  // namespace cudaledger::analyzer
