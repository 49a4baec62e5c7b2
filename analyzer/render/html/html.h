// The report as one HTML file.
#pragma once

#include "analyzer/render/options.h"

namespace cudaledger::analyzer {

void RenderHtml(const MergedReport& merged, const RenderOptions& options, std::ostream& out);

}  // namespace cudaledger::analyzer
