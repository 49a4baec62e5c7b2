// The JSON formats. docs/report.schema.json describes their fields.
#pragma once

#include "analyzer/model/diff.h"
#include "analyzer/render/options.h"

namespace cudaledger::analyzer {

void RenderJson(const MergedReport& merged, const RenderOptions& options, std::ostream& out);
void RenderDiffJson(const Changes& changes, const RenderOptions& options, std::ostream& out);

}  // namespace cudaledger::analyzer
