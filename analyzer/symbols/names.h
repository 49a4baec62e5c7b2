// Demangles C++ names and shortens them for reading.
#pragma once

#include <string>
#include <string_view>

namespace cudaledger::analyzer {

// Also drops what the compiler or linker appended, such as ".cold" and "@@GLIBC_2.34".
std::string Demangle(std::string_view symbol);

// Without the return type and ABI tags, and with long template and parameter lists folded.
std::string Shorten(std::string_view name);

// Without template arguments and parameters, since what is known of those depends on inlining.
// Every lambda in Load() is Load::lambda.
std::string BareName(std::string_view function);

}  // namespace cudaledger::analyzer
