// Numbers, amounts and frames in words.
#pragma once

#include "analyzer/model/site.h"

namespace cudaledger::analyzer {

// Text from the traced program, with control characters and invalid UTF-8 written as \xNN.
std::string Printable(std::string_view text);
// As one word for a shell.
std::string ShellQuoted(std::string_view text);

std::string Number(uint64_t value);
std::string Size(uint64_t bytes);
std::string Duration(uint64_t microseconds);
// "1 site", "2 sites".
std::string Count(uint64_t count, std::string_view singular, std::string_view plural = "");
// "3 device buffers (2.9 KiB), 1 event"; only the first `most`.
std::string Amounts(const std::vector<Amount>& amounts, size_t most = 3);

// The function, or the module and offset if it has no name.
std::string FrameName(const Frame& frame);
// The file and line, or the module and offset if the name has not said them.
std::string FramePlace(const Frame& frame);
// The file and line, or else the function.
std::string ShortPlace(const Frame& frame);
// "cudaMalloc in Load() model.cc:12".
std::string OneLine(const AttributedStack& stack);

}  // namespace cudaledger::analyzer
