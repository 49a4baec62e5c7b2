// Writes suppression rules, for --gen-suppressions.
#pragma once

#include "analyzer/render/options.h"

namespace cudaledger::analyzer {

// Rules that hide the report's findings.
void RenderSuppressions(const MergedReport& merged, const RenderOptions& options, std::ostream& out);

}  // namespace cudaledger::analyzer
