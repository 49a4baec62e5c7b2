// The formats of a comparison.
#pragma once

#include "analyzer/findings/changes.h"
#include "analyzer/render/formats.h"

namespace cudaledger {

void RenderDiffText(const Changes& changes, const RenderOptions& options, std::ostream& out);
void RenderDiffJson(const Changes& changes, const RenderOptions& options, std::ostream& out);

}  // namespace cudaledger
