// The blocks of a text report: one finding, one error, one context.
#pragma once

#include "analyzer/render/text/page.h"

namespace cudaledger::analyzer {

// `failure` is a failed create at the finding's own line, or null.
void PrintFinding(Page& page, const Process& process, const Finding& finding, const Error* failure);
void PrintFindingBriefly(Page& page, const Process& process, const Finding& finding);
// One that is no finding.
void PrintSite(Page& page, const Process& process, size_t number);

void PrintError(Page& page, const Error& error);
void PrintErrorBriefly(Page& page, const Error& error);

void PrintContext(Page& page, const Context& context);

}  // namespace cudaledger::analyzer
