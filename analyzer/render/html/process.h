// One process's part of the data that the HTML report's scripts draw.
#pragma once

#include "analyzer/render/html/stacks.h"
#include "analyzer/render/options.h"

namespace cudaledger::analyzer {

json::Json HtmlProcess(const Process& process, const RenderOptions& options, HtmlStacks& stacks);

}  // namespace cudaledger::analyzer
