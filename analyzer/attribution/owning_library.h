// Decides whether a call was the program's, or one that the runtime, a library or a framework made for
// itself.
#pragma once

#include "analyzer/model/site.h"

namespace cudaledger::analyzer {

// Who keeps what the call made for the life of the process; empty if it is the program's to release.
// `owned` says that it was made inside the call of a library handle.
OwningLibrary OwningLibraryOf(const AttributedStack& stack, const KindInfo& kind, bool owned);

// The library, package or program whose code made an allocation on the host heap.
OwningLibrary AllocatingLibrary(const AttributedStack& stack);

// Whether a create failed only because a framework was trying out what the machine allows.
bool IsProbe(const AttributedStack& stack, const KindInfo& kind, int driver_code);

// For AttributedStack::unknown_library. It needs `own_frame`.
const Frame* UnknownLibraryOf(const AttributedStack& stack, std::span<const std::string> mine);

}  // namespace cudaledger::analyzer
