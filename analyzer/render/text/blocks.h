// The blocks of a text report: a finding, an error, a context, a process's memory, a whole process or group.
#pragma once

#include <set>

#include "analyzer/render/text/page.h"

namespace cudaledger::analyzer {

// `failure` is a failed create at the finding's own line, or null.
void PrintBlock(Page& page, const Process& process, const Finding& finding, const Error* failure = nullptr);
// For a finding whose holder has been shown with another, along with what to do about it.
void PrintWithKnownHolder(Page& page, const Process& process, const Finding& finding, const Holder& holder);
void PrintBriefly(Page& page, const Process& process, const Finding& finding);
// Lines that rose and are no finding. `where` says on which ranks, or is empty.
void PrintRise(Page& page, const Process& process, const Finding& line, const std::string& where);
void PrintRisen(Page& page, const Process& process);
// One that is no finding.
void PrintSite(Page& page, const Process& process, size_t number);

void PrintBlock(Page& page, const Process&, const Error& error);
void PrintBriefly(Page& page, const Process&, const Error& error);

// For `cudaledger holders`, whose user wants an answer even if nothing is a finding yet.
// `shown` has the sites whose holders have been printed with their findings.
void PrintLargestHolders(Page& page, const Process& process, const std::set<size_t>& shown);
// Of the arrays that were made before attaching.
void PrintOlderHolders(Page& page, const Process& process);

void PrintContext(Page& page, const Context& context);

void PrintGap(Page& page, const TrackingGap& gap, const std::string& who);

// One line in all, if the process is uneventful.
void PrintMemoryAndClosing(Page& page, const Process& process);
void PrintClosingSentence(Page& page, const Process& process);

void PrintProcess(Page& page, const Process& process);

// Each block shows the worst process's values, and says who else has the same.
void PrintGroup(Page& page, const Group& group);
// A heading and the main finding.
void PrintGroupBriefly(Page& page, const Group& group);
void PrintMissingRanks(Page& page, const Group& group);

}  // namespace cudaledger::analyzer
