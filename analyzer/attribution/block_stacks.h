// What the framework's own frames in a stack say about a block of its pool.
#pragma once

#include "analyzer/model/site.h"

namespace cudaledger::analyzer {

// Null if the block is the program's.
const OwnUse* OwnUseOf(const AttributedStack& stack, const KindInfo& blocks);

// The operation of a backward pass, such as "MmBackward0"; or empty.
std::string_view BackwardOperationOf(const AttributedStack& stack);

// Whether a failure with this stack never reached the program, or did not happen in this process.
bool IsHandledByFramework(const AttributedStack& stack, const KindInfo& blocks);

enum class Concatenation : uint8_t { kNone, kInLibrary, kByUser };
// Whether the block is the result of joining others, and who asked for that.
Concatenation ConcatenationOf(const AttributedStack& stack, const KindInfo& blocks);

}  // namespace cudaledger::analyzer
