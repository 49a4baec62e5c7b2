// Finds hooks by name.
#pragma once

#include <string_view>

#include "preload/hooks/hook.h"
#include "preload/loader/dynamic_section.h"

namespace cudaledger {

// A quick test that every hooked name passes.
CUDALEDGER_EARLY inline bool MayBeHooked(const char* name) {
  return (name[0] == 'c' && name[1] == 'u') || (name[0] == 'n' && name[1] == 'c' && name[2] == 'c');
}

Hook* FindHook(std::string_view symbol);

// `symbol` without _v2, _ptsz and the like.
std::string_view ApiOf(std::string_view symbol);

// Whether some version of `symbol` has a hook that tracking depends on.
bool IsTrackedApi(std::string_view symbol);

}  // namespace cudaledger
