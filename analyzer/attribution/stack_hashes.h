// Computes the hashes that identify a stack. Baselines hold its ID and fingerprint, so those must not change.
#pragma once

#include "analyzer/model/stack.h"

namespace cudaledger::analyzer {

LineKey LineKeyOf(const AttributedStack& stack);
// That of a frame without a line, by its address.
LineKey AddressKeyOf(const Frame& frame);

SiteHash IdOf(const AttributedStack& stack, std::string_view kind);
// Earlier versions hashed the whole names of initializers. To match a baseline of theirs, `old_names` has
// those that the older build had in the stack, innermost first.
Fingerprint FingerprintOf(const AttributedStack& stack, std::string_view kind,
                          std::span<const std::string> old_names = {});

// Adds a function to a fingerprint.
uint64_t MixFunction(uint64_t hash, std::string_view function, std::string_view file);

}  // namespace cudaledger::analyzer
