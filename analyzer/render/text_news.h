// The exit summary of a rank or worker that is not the first to end.
#pragma once

#include "analyzer/findings/news.h"
#include "analyzer/render/formats.h"

namespace cudaledger {

// The report has one process. `earlier` others have printed theirs.
void RenderNews(const Report& report, const News& news, size_t earlier, const RenderOptions& options,
                std::ostream& out);

}  // namespace cudaledger
