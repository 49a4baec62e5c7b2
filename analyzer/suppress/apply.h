// Hides the findings and errors that suppression rules match.
#pragma once

#include "analyzer/model/report.h"
#include "analyzer/suppress/rules.h"

namespace cudaledger::analyzer {

// Marks sites, removes errors, and warns of rules that match every call, or a line that has changed. `uses`
// has one entry for each rule.
void Suppress(const std::vector<Rule>& rules, Process& process, std::vector<RuleUse>& uses);

}  // namespace cudaledger::analyzer
