// Decides whether a call was the program's, or one that the runtime, a library or a framework made for
// itself.
#pragma once

#include <string_view>

#include "analyzer/model/report.h"

namespace cudaledger::analyzer {

// The keeper of what was marked through the C API.
inline constexpr std::string_view kProgramKeeper = "the program";

// Who keeps what the call made for the life of the process; empty if it is the program's to release.
// `owned` says that it was made inside the call of a library handle.
std::string_view KeeperOf(const Origin& origin, const KindInfo& kind, bool owned);

// Whether a keeper is a framework, and whether it is one's cache, which cannot be seen into.
bool IsFramework(std::string_view keeper);
bool IsCache(std::string_view keeper);
// What a user runs or calls to turn a cache off; empty if there is no way.
std::string_view SwitchOf(std::string_view keeper);

// Whether a create failed only because a framework was trying out what the machine allows.
bool IsProbe(const Origin& origin, const KindInfo& kind, int driver_code);

}  // namespace cudaledger::analyzer
