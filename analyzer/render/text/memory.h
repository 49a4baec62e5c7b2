// The part of a text report that says where the memory went.
#pragma once

#include "analyzer/render/text/page.h"

namespace cudaledger::analyzer {

// The accounts and the peak.
void PrintMemory(Page& page, const Process& process);
void PrintClosingSentence(Page& page, const Process& process);

}  // namespace cudaledger::analyzer
