// One element of the JSON report's "processes".
#pragma once

#include "analyzer/render/formats.h"
#include "analyzer/render/json/values.h"

namespace cudaledger::analyzer::json {

void RenderProcess(const Process& process, const RenderOptions& options, OriginWriter& origins,
                   std::ostream& out);

}  // namespace cudaledger::analyzer::json
