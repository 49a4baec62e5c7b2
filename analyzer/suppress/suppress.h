// Applies suppression rules to a process, and generates them for --gen-suppressions.
#pragma once

#include "analyzer/model/report.h"
#include "analyzer/render/options.h"
#include "analyzer/suppress/rules.h"

namespace cudaledger::analyzer {

// Marks sites, removes errors, and warns of rules that match every call, or a line that has changed. `uses`
// has one entry for each rule.
void Suppress(const std::vector<Rule>& rules, Process& process, std::vector<RuleUse>& uses);

// Rules that hide the report's findings.
void RenderSuppressions(const MergedReport& merged, const RenderOptions& options, std::ostream& out);

}  // namespace cudaledger::analyzer
