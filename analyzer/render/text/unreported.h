// The exit summary of a rank or worker that is not the first to end.
#pragma once

#include "analyzer/job/unreported.h"
#include "analyzer/render/formats.h"

namespace cudaledger::analyzer {

// The report has one process. `earlier` others have printed theirs.
void RenderNews(const Report& report, const News& news, size_t earlier, const RenderOptions& options,
                std::ostream& out);

}  // namespace cudaledger::analyzer
