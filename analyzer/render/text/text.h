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

// A size of 0 is no limit.
struct Viewport {
  size_t columns = 0;
  size_t rows = 0;
  bool ascii = false;
};

// The view that `watch` shows. `awaited` is shown if the report has no process.
void RenderLiveView(const Report& report, std::string_view awaited, const RenderOptions& options,
                    const Viewport& viewport, std::ostream& out);

}  // namespace cudaledger::analyzer
