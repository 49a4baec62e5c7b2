// One group's entry in the merged part of a JSON report.
#pragma once

#include "analyzer/job/group.h"
#include "analyzer/render/formats.h"

namespace cudaledger::analyzer::json {

void RenderGroup(const Report& report, const Group& group, const RenderOptions& options, std::ostream& out);

}  // namespace cudaledger::analyzer::json
