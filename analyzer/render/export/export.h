// The formats that other tools read. Each has a file of its own.
#pragma once

#include "analyzer/render/options.h"

namespace cudaledger::analyzer {

void RenderPprof(const MergedReport& merged, const RenderOptions& options, std::ostream& out);
void RenderFolded(const MergedReport& merged, const RenderOptions& options, std::ostream& out);
void RenderTrace(const MergedReport& merged, const RenderOptions& options, std::ostream& out);
void RenderJunit(const MergedReport& merged, const RenderOptions& options, std::ostream& out);
void RenderPrometheus(const MergedReport& merged, const RenderOptions& options, std::ostream& out);

}  // namespace cudaledger::analyzer
