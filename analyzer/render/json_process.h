// One element of the JSON report's "processes".
#pragma once

#include "analyzer/render/formats.h"

namespace cudaledger::json {

void RenderProcess(const Process& process, const RenderOptions& options, std::ostream& out);

}  // namespace cudaledger::json
