// Whether a process grows, and where, in words.
#pragma once

#include "analyzer/model/process.h"

namespace cudaledger::analyzer {

// For a reader who sees nothing else.
std::string Conclusion(const Process& process);
// The same without what the findings and the lines that rose already say. It may be empty.
std::string ClosingSentence(const Process& process);

}  // namespace cudaledger::analyzer
