// The blocks of a text report: one finding, one error, one context.
#pragma once

#include "analyzer/render/page.h"

namespace cudaledger {

// Whether it is held by a process that had no chance to release it, and does not grow.
bool IsSteady(const Process& process, const Finding& finding);

// `failure` is a failed create at the finding's own line, or null.
void PrintFinding(Page& page, const Process& process, const Finding& finding, const Error* failure);
void PrintFindingBriefly(Page& page, const Process& process, const Finding& finding);
// A held or suppressed site.
void PrintSite(Page& page, const Site& site);

void PrintError(Page& page, const Error& error);
void PrintErrorBriefly(Page& page, const Error& error);

void PrintContext(Page& page, const Context& context);

}  // namespace cudaledger
