// The reasons for which the program keeps things. They are numbered before there is a ledger, and across
// fork.
#pragma once

#include <cstdint>
#include <string_view>

namespace cudaledger::preload {

// Never 0. Each reason makes sites of its own, so past a few hundred, new ones count as no reason.
uint32_t NumberOfReason(const char* reason);
std::string_view Reason(uint32_t number);

}  // namespace cudaledger::preload
