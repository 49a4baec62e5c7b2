// Tells who was handed what a library made.
#pragma once

#include "analyzer/model/stack.h"
#include "catalog/kinds.h"

namespace cudaledger::analyzer {

// Whether one of the catalog's libraries made it for its caller, and not for itself.
bool IsHandedOut(const AttributedStack& stack, const KindInfo& kind);

// The call that releases the memory that the call `api` hands out. Empty for any other call.
std::string_view ReleaseOfHandedOut(std::string_view api);

}  // namespace cudaledger::analyzer
