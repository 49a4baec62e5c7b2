// What a device's or the host's memory is used for, in words.
#pragma once

#include "analyzer/model/process.h"

namespace cudaledger::analyzer {

struct MemoryLine {
  std::string where;  // "Device 0" or "Host".
  std::string text;   // "1.4 GiB: 903 MiB in buffers, 524 MiB for contexts".
};

// One for the memory that the findings are about, and one for each that grows for another reason.
std::vector<MemoryLine> MemoryLines(const Process& process);

std::string NameOf(const MemoryBreakdown& memory);
// "for contexts".
std::string_view WordsFor(const Component& component);

}  // namespace cudaledger::analyzer
