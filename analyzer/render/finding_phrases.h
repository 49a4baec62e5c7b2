// Findings, sites and errors in words, for every format that people read.
#pragma once

#include "analyzer/model/process.h"

namespace cudaledger::analyzer {

// "LOST", "GROWING", "STILL ALIVE"; or for a site that is no finding, "ROSE", "KEPT", "SUPPRESSED", "KNOWN".
std::string Label(const Process& process, const Site& site, const Totals& totals);
// "3 device buffers, 2.9 KiB"; for a finding, with its rate.
std::string Headline(const KindInfo& kind, const Totals& totals);
std::string Headline(const Site& site, const Finding& finding);
// An estimate of the most that it had, if that has been released since.
std::optional<Totals> PeakIfGone(const Site& site, const Finding& finding);
// The sentences under a finding's stack. `failure` is a failed create at its own line, or null.
std::vector<std::string> Remarks(const Process& process, const Finding& finding, const Error* failure,
                                 bool all);
// Why a site is no finding.
std::string WhyNoFinding(const Site& site);
// The names and checkpoints of some sites' handles.
std::vector<std::string> Annotated(const Process& process, const std::vector<size_t>& sites);
// Empty without a baseline.
std::string Compared(const BaselineStatus& baseline);

std::string ReleaseCall(const KindInfo& kind, const AttributedStack& stack);

// "DOUBLE RELEASE"; "3 times, first 0x7f00: invalid value (error 1)", and its two ends.
std::string ErrorLabel(const Error& error);
std::string Headline(const Error& error);
std::string Times(uint64_t count);
std::string Failure(const Error& error);

// "Primary context on device 0, about 524 MiB".
std::string Headline(const Context& context);
std::vector<std::string> StrayAdvice(const Context& context);

}  // namespace cudaledger::analyzer
