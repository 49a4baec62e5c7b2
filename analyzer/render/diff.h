// The formats of a comparison.
#pragma once

#include "analyzer/compare/diff.h"
#include "analyzer/render/formats.h"

namespace cudaledger::analyzer {

void RenderDiffText(const Changes& changes, const RenderOptions& options, std::ostream& out);
void RenderDiffJson(const Changes& changes, const RenderOptions& options, std::ostream& out);

}  // namespace cudaledger::analyzer
