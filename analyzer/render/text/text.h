// The formats for a terminal.
#pragma once

#include "analyzer/model/diff.h"
#include "analyzer/render/options.h"

namespace cudaledger::analyzer {

void RenderText(const MergedReport& merged, const RenderOptions& options, std::ostream& out);
void RenderDiffText(const Changes& changes, const RenderOptions& options, std::ostream& out);

// The exit summary of a rank or worker that is not the first to end. The report has one process, and
// `earlier` others have printed theirs.
void RenderUnreported(const MergedReport& merged, const UnreportedFindings& unreported, size_t earlier,
                      const RenderOptions& options, std::ostream& out);

}  // namespace cudaledger::analyzer
