// Tells whether a suppression rule matches a call stack.
#pragma once

#include "analyzer/model/stack.h"
#include "analyzer/suppress/rules.h"
#include "analyzer/symbols/line_hashes.h"

namespace cudaledger::analyzer {

// Before a rule's first pattern: it is tried on the blamed frame only.
inline constexpr char kBlamedOnly = '@';
// Whole patterns, for what has no name, file or module.
inline constexpr std::string_view kGeneratedCodePattern = "<generated code>";
inline constexpr std::string_view kNoStackPattern = "<no stack>";

enum class RuleMatch : uint8_t {
  kNone,
  // Only the call's name, frames of the runtime, the driver or cudaledger, or those that start a thread.
  kEveryCall,
  kProgram,
};

// A line with a hash counts only if it is found at least as surely as `least`.
RuleMatch MatchRule(const Rule& rule, const AttributedStack& stack,
                    FoundLine::How least = FoundLine::kEdited);

// A function's name as every compiler gives it.
std::string StableFunctionName(const Frame& frame);

}  // namespace cudaledger::analyzer
